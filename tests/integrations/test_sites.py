import pytest

from orca_integrations.recordings.sites import sites_of

T1, T2 = "20230715_080000", "20230715_083000"


@pytest.mark.parametrize(
    "expected",
    [
        {f"/d/north/{T1}.wav": "north", f"/d/south/{T2}.wav": "south"},
        {f"/d/north/2023/07/15/{T1}.wav": "north", f"/d/north/2023/08/01/{T2}.wav": "north"},
        {
            f"/d/2022/north/{T1}.wav": "north",
            f"/d/2023/north/{T2}.wav": "north",
            f"/d/2023/south/{T1}.wav": "south",
        },
        {
            f"/d/bay/card1/{T1}.wav": "bay",
            f"/d/bay/SD card 2/{T2}.wav": "bay",
            f"/d/bay/July/{T2}.wav": "bay",
        },
        {f"/d/all/bush-point_{T1}.wav": "bush-point", f"/d/all/lab_{T2}.wav": "lab"},
        {f"/d/bay/{T1}.wav": "bay", f"/d/bay - Copy/{T1}.wav": "bay"},
        {f"E:\\bay\\S4A01234_{T1}.wav": "bay", f"F:\\bay\\S4A01234_{T2}.wav": "bay"},
        {"/d/bay/6741.230715080000.wav": "bay", "/d/bay/5500.230915080000.wav": "bay"},
        {
            "/d/all/6741.230715080000.wav": "6741",
            "/d/all/5500.230715083000.wav": "5500",
            "/d/all/6741.230715090000.wav": "6741",
        },
        {f"/d/rec1/{T1}.wav": "rec1", f"/d/rec2/{T1}.wav": "rec2"},
        {f"/d/sd1/{T1}.wav": "sd1", f"/d/sd2/{T2}.wav": "sd2", "/d/sd1/20230716_000000.wav": "sd1"},
        {f"/d/disk1/bay/{T1}.wav": "bay", f"/d/disk2/bay/{T1}.wav": "bay"},
        {f"/d/audio/{T1}.wav": "audio", f"/d/south/{T1}.wav": "south"},
        {f"/d/{site}/PAMRecordings/20230715/PAM_{T1}_000.wav": site for site in ("north", "south")},
        {f"/d/{site}/hydrophone/h_{T1}.wav": site for site in ("north", "south")},
        {
            "/d/north/5421/5421.230715080000.wav": "north/5421",
            "/d/south/5421/5421.230915080000.wav": "south/5421",
        },
        {f"/d/bay/{folder}/{T1}.wav": "bay" for folder in ("230715", "16-07-2023", "done", "todo")},
        {"/d/Lime Kiln/card1/6741.230715080000.wav": "Lime Kiln"},
        {
            f"/d/all/bay_{T1}.wav": "bay",
            f"/d/all/lab_{T2}.wav": "lab",
            "/d/all/5420.230801080000.wav": "5420",
        },
        {"/d/all/5420.230715083000.wav": "5420", "/d/all/6611.230715083002.wav": "6611"},
        {"/d/tapes/one.wav": "tapes", "/d/tapes/two.wav": "tapes"},
    ],
)
def test_sites_are_told_by_folders_and_recorders(expected):
    assert sites_of(expected.keys()) == expected


def test_the_user_can_say_what_a_site_is():
    files = [f"/d/card1/{T1}.wav", f"/d/card2/{T1}.wav"]
    assert list(sites_of(files, "folders").values()) == ["card1", "card2"]
    assert len(set(sites_of([f"/d/north/{T1}.wav", f"/d/south/{T1}.wav"], "one").values())) == 1


def test_the_same_sound_on_two_disks_is_one_site():
    files = [f"/bay/disk1/{T1}.wav", f"/bay/disk2/{T1}.wav"]
    assert set(sites_of(files, sounds=dict.fromkeys(files, "s1")).values()) == {"bay"}
