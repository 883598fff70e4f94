"""The manual's commands and programs, run as they are written on made-up recordings."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from orca_plugin.audio import demonstration
from orca_plugin.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("models/pretrained/*.md")]
# Commands that need a device, another program, a cluster or others' files are only parsed.
ELSEWHERE = re.compile(
    r"listen|^review|--to audacity --|/data/|\.sqlite3|SPOT\.pk|mine\.onnx|\.\./shared"
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def commands(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        found = re.search(r"(?:orca-plugin|python run\.py) (?!test)(.*)", line)
        if found:
            yield re.sub(r'"\$SLURM_ARRAY\S*"|\$fold/4', "1/4", found[1])


def run(command):
    arguments = shlex.split(command) + (["--steps", "1"] if command.startswith("train") else [])
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"{command}\n{result.output}"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Every file that the manual takes for granted."""
    folder = tmp_path_factory.mktemp("manual")
    sound = demonstration.synthesise()[: 13 * demonstration.SAMPLE_RATE]
    header = "Selection\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tAnnotation\n"
    rows = [
        f"{number}\t{start}\t{start + seconds}\t500\t9000\t{'S01' if number < 3 else 'KW'}\n"
        for number, (start, seconds, _) in enumerate(demonstration.CALLS[:3], 1)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        Path("recordings").mkdir()
        Path("tables").mkdir()
        for name in (f"north_2025050{day}T090000Z" for day in (1, 2, 3)):
            soundfile.write(f"recordings/{name}.wav", sound, demonstration.SAMPLE_RATE)
            Path(f"tables/{name}.Table.1.selections.txt").write_text(header + "".join(rows))
        Path("encounter.Table.1.selections.txt").write_text(header + "".join(rows))
        run("detect recordings --out results")
        run("clips tables --audio recordings --out clips")
        run("export detector model/detector.onnx --to onnx")
        first, *others = Path("results/detections.csv").read_text().splitlines()
        decided = [f"{first},decision", *(f"{row},accepted" for row in others)]
        Path("results/decisions.csv").write_text("\n".join(decided))
        run("convert tables theirs.csv --to csv")
        shutil.copy("results/detections.selections.txt", "corrected.selections.txt")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_programs_work(page, workspace, tmp_path, monkeypatch):
    shutil.copytree(workspace, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for command in commands(page):
        name, *arguments = shlex.split(command)
        if ELSEWHERE.search(command):
            main.get_command(None, name).make_context(name, arguments)
            continue
        if name == "train":  # each example stands alone
            shutil.rmtree(arguments[arguments.index("--out") + 1], ignore_errors=True)
        if "my-catalogue" in arguments:
            shutil.copytree("clips", "my-catalogue")
        if name == "learn":  # it needs rejections
            decisions = Path("results/decisions.csv")
            decisions.write_text(decisions.read_text().replace("accepted", "rejected"))
        if "tables/ all.csv" in command:
            run("convert tables/ labels/ --to audacity")
        run(command)
    shutil.rmtree("labels", ignore_errors=True)
    for program in blocks(page, "python"):
        exec(program, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
