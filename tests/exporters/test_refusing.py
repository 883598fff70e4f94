"""A model that cannot be exported gets a cause and a remedy, and never runs code."""

import pickle
import zipfile
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from orca_exporters import checkpoints
from orca_exporters.orca_spot import ImportOptions
from orca_integrations.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")


class Trap:
    """Makes a file when it is unpickled."""

    def __reduce__(self):
        return open, ("ran", "w")


class Restoring(torch.nn.Module):
    def forward(self, x):
        return x

    @torch.jit.export
    def __getstate__(self):
        return (self.training,)

    @torch.jit.export
    def __setstate__(self, state: tuple[bool]):
        print("ran")
        self.training = state[0]


@pytest.fixture
def refused(cli):
    def run(*options, status=1, model="a.pk"):
        said = cli("export", model, "a.onnx", "--to", "onnx", *options, status=status)
        assert not Path("a.onnx").exists() and not Path("ran").exists()
        return said

    return run


def without_weights(spot, **changes):
    sections = {
        name: {key: changes.get(key, value) for key, value in section.items()}
        for name, section in spot.options.items()
    }
    return sections | {"encoderState": {}, "classifierState": {}}


def script(path, **extras):
    torch.jit.save(torch.jit.trace(torch.nn.Linear(2, 2), torch.ones(2)), path, extras)


def test_a_plain_file_runs_no_code(refused, spot):
    torch.save(without_weights(spot) | {"classes": Trap()}, "a.pk")
    assert "holds code" in refused()


def test_a_torchscript_pickle_runs_no_code(refused):
    with zipfile.ZipFile("a.pk", "w") as archive:
        archive.writestr("a/data.pkl", pickle.dumps(Trap(), 2))
        archive.writestr("a/constants.pkl", pickle.dumps(()))
    assert "holds code" in refused()


def test_torchscript_methods_are_not_run(refused, capfd):
    torch.jit.save(torch.jit.script(Restoring()), "a.pk")
    assert "holds code" in refused()
    assert "ran" not in capfd.readouterr().out
    torch.jit.load("a.pk")
    assert "ran" in capfd.readouterr().out


def test_torchscript_settings_are_not_evaluated(refused, spot):
    extras = {name: str(section) for name, section in spot.options.items()}
    script("a.pk", **extras | {"dataOpts": "open('ran', 'w')"})
    assert "dataOpts is missing, or is not a plain dictionary" in refused()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("freq_compression", "mfcc"),
        ("resnet_size", 20),
        ("max_pool", 3),
        ("n_fft", 2**40),
        ("n_fft", 256.5),
        ("hop_length", 0),
        ("sr", "fast"),
        ("fmax", 100),
        ("num_classes", 10**9),
        ("min_level_db", float("nan")),
    ],
)
def test_an_unsupported_setting_is_named(refused, spot, key, value):
    torch.save(without_weights(spot, **{key: value}), "a.pk")
    said = refused()
    assert f"a.pk: {key} in its" in said and f"is {value}," in said


def test_settings_that_must_be_given(refused, spot):
    torch.save(without_weights(spot) | {"classes": {"noise": 0, "target": 1}}, "a.pk")
    said = refused(status=2)
    assert "--window" in said and "--levels" in said
    assert "--levels" not in refused("--levels", "fixed", status=2)
    assert "in seconds" in refused("--levels", "fixed", "--window", 1280, status=2)
    assert "skip audio" in refused("--levels", "fixed", "--window", 1, "--hop", 2, status=2)
    torch.save(without_weights(spot, num_classes=3), "a.pk")
    assert "--classes with 3" in refused(status=2)
    assert "--classes with 3" in refused("--classes", "a,b,b", status=2)
    assert "its own settings" in refused("--window", 1, model="detector", status=2)


def test_weights_that_do_not_fit_or_are_not_numbers(refused, spot):
    torch.save(without_weights(spot), "a.pk")
    assert "do not fit" in refused()
    head = {"linear.weight": torch.zeros(2, 512), "linear.bias": torch.tensor([0, torch.nan])}
    spot.save("a.pk", classifierState=head)
    assert "not numbers" in refused()


def test_other_files(refused):
    assert "no such model" in refused()
    torch.save({"modelState": {}, "trainState": {}}, "a.pk")
    assert "middle of training" in refused()
    torch.save([1, 2], "a.pk")
    assert "not a kind of model" in refused()
    script("a.pk")
    assert "not a kind of model" in refused()
    Path("b.onnx").touch()
    assert "the .pt file" in refused(model="b.onnx")


def test_an_archive_is_measured_unpacked(refused, monkeypatch):
    monkeypatch.setattr(checkpoints, "MAX_BYTES", 10_000)
    with zipfile.ZipFile("a.pk", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/data.pkl", bytes(100_000))
    assert "over the limit" in refused()


@pytest.fixture(scope="module")
def small_files(tmp_path_factory, spot):
    path, contents = tmp_path_factory.mktemp("small") / "a.pk", []
    for new in (True, False):
        torch.save(without_weights(spot, sr=0), path, _use_new_zipfile_serialization=new)
        contents.append(path.read_bytes())
    script(path, dataOpts="{}")
    return path, [*contents, path.read_bytes()]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", range(3))
@given(st.randoms(use_true_random=True))
def test_a_damaged_file_is_refused_in_words(small_files, kind, random):
    path, content = small_files[0], bytearray(small_files[1][kind])
    for _ in range(random.randint(1, 4)):
        content[random.randrange(len(content))] = random.randrange(256)
    path.write_bytes(content[: random.choice([None, None, random.randrange(len(content))])])
    with pytest.raises(InputError, match=r"a\.pk"):
        checkpoints.load(path, ImportOptions(window_s=1, levels="fixed"))


def test_nothing_is_overwritten(cli):
    Path("mine.pk").write_text("mine")
    assert "--force" in cli("export", "detector", "mine.pk", "--to", "pamguard", status=1)
    assert "another" in cli("export", "mine.pk", "mine.pk", "--to", "pamguard", "--force", status=2)
    assert "end in .onnx" in cli("export", "detector", "mine.pk", "--to", "onnx", status=2)
    assert Path("mine.pk").read_text() == "mine"
