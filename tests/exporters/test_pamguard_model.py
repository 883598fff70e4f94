"""The `.pk` file, loaded and fed as PAMGuard's source does it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st

from orca_exporters.exporting import export
from orca_exporters.pamguard import plain, settings_for, transforms
from orca_models import weights
from orca_models.network import Network
from orca_models.recipe import RECIPES
from orca_plugin.audio import demonstration
from orca_plugin.inference import bundled
from orca_plugin.inference.model import Model
from orca_plugin.inference.postprocessing import averaged

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")


def load(path):
    extras = {"transforms": ""}
    return torch.jit.load(path, _extra_files=extras), extras["transforms"].decode()


def class_names(text):
    """Cuts the text where PAMGuard does."""
    info = json.loads(text)["class_info"]
    assert ": 0," in info
    pairs = info[info.index("name_class :") + 12 : -1].strip()[1:-1].split(",")
    names = {int(index): name.strip()[1:-1] for name, index in (p.split(":") for p in pairs)}
    return [names[index] for index in range(len(names))]


@pytest.fixture(scope="module")
def opening(sound):
    return sound[: 9 * demonstration.SAMPLE_RATE]


@pytest.fixture
def check(cli, opening):
    """Exports a model both ways, and compares the scores of three segments."""

    def run(model, *options):
        cli("export", model, "m.onnx", "--to", "onnx", *options)
        said = cli("export", model, "m.pk", "--to", "pamguard", *options)
        onnx, (module, text) = Model("m.onnx", "cpu"), load("m.pk")
        metadata, rate = onnx.metadata, onnx.metadata.sample_rate
        assert json.loads(text)["load_audio_scipy"] == f"{{sr: {rate}}}"
        assert class_names(text) == list(metadata.classes)
        samples = np.floor(soxr.resample(opening, demonstration.SAMPLE_RATE, rate) * 2**15) / 2**15
        length = int(re.search(r"size_ms : (\d+)", text)[1]) * rate // 1000
        for size, slip in [(3, 0), (1, 0), (3, -1)]:  # resampling may lose a sample
            starts = [round(seconds * rate) for seconds in (1.8, 3.6, 5.3)]
            segments = np.float32([samples[start : start + length + slip] for start in starts])
            batches = torch.tensor(segments)[:, None, None].split(size)
            with torch.no_grad():
                scores = torch.cat([module(batch).softmax(1) for batch in batches]).numpy()
            ours = np.apply_along_axis(
                averaged, 1, onnx.run(segments)[0], metadata.smoothing.average
            )
            best = ours[:, :, metadata.targets].max(2).argmax(1)
            assert np.allclose(scores, ours[range(3), best], atol=1e-3, rtol=0)
            assert np.ptp(scores, axis=0).max() > 0.003
        return said

    return run


@pytest.mark.parametrize("path", sorted(bundled.FOLDER.glob("*.pt")), ids=lambda path: path.stem)
def test_a_bundled_model_gives_the_scores_of_its_onnx_file(check, path):
    said = check(path.stem)
    assert f"Licence of the weights: {Model(path.stem, 'cpu').metadata.licence}" in said


def test_an_imported_model_does_too(check, make_spot):
    check(make_spot(min_max=True).save("a.pk"), "--levels", "min-max", "--window", 0.5)


@pytest.mark.parametrize("task", ["detector", "call-types"])
def test_a_users_own_model_does_too(check, task):
    torch.manual_seed(0)
    network = Network(RECIPES["fast", task], ["S01", "noise", "S19", "other"], ["T3"])
    network.linear.weight.data *= 30
    weights.save(Path("own.pt"), network)
    assert re.search(r"Tick +S01, S19\n +Untick +noise, other", check("own.pt"))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("pamguard") / "d.pk"
    said = export("detector", path, "pamguard", sample_rate=96_000).instructions
    return said, *load(path)


def test_the_demonstrations_calls_are_found_at_any_phase(exported, check_demonstration):
    said, module, _ = exported
    window, hop, threshold = (
        float(re.search(rf"{name} +(\S+)", said)[1])
        for name in ("Window length", "Hop length", "Min. prediction")
    )

    def passes(segments):
        floored = np.floor(segments * 2**15) / 2**15
        resampled = scipy.signal.resample(floored, segments.shape[1] // 2, axis=1)
        return module(torch.tensor(resampled)[:, None, None]).softmax(1)[:, 1] > threshold

    check_demonstration(passes, 48_000, window / 96_000, hop / 96_000)


def test_the_detectors_metadata_and_settings(exported):
    said, module, text = exported
    assert text == (
        '{"load_audio_scipy": "{sr: 24000}", '
        "\"class_info\": \"{num_class : 2, name_class : {'noise': 0, 'killer_whale': 1}}\", "
        '"seg_size": "{size_ms : 3000}"}'
    )
    assert re.search(r"Window length +288000\n +Hop length +96000\n", said)
    assert re.search(r"Tick +killer_whale\n +Untick +noise", said)
    assert module(torch.zeros(1, 1, 1, 72_000)).isfinite().all()
    # PAMGuard moves the module to its device, and traced constants would stay behind.
    assert "Device" not in str(module.inlined_graph)


def test_a_rate_in_kilohertz_is_refused(cli):
    said = cli("export", "detector", "d.pk", "--to", "pamguard", "--sample-rate", 48, status=2)
    assert "48000" in said and not Path("d.pk").exists()


@pytest.fixture(scope="module")
def network():
    return Network(RECIPES["fast", "detector"], ["noise", "killer_whale"])


@given(st.lists(st.text("aé,:'\"{}\\ \n鯨0", max_size=6), min_size=2, max_size=5))
def test_any_class_names_survive_pamguards_parser(network, names):
    network.classes = ("épaulard, N: 1", *names)
    settings = settings_for(network)
    text = transforms(settings)
    assert "\\" not in text
    assert class_names(text) == list(map(plain, network.classes))
    assert class_names(text)[0] == "epaulard_ N_ 1"
