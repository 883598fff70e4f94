"""Users' own data in, a model out."""


def test_raven_tables_in_and_a_model_out(survey, run, here):
    said = run("train", survey, "--reviewed", "--steps", 2, "--out", "model").stderr
    assert "15 in 22 s, 3 groups" in said
    assert "1 recording in 1 group" in (here / "model/detector.md").read_text(encoding="utf-8")
    model = "--model", "model/detector.onnx"
    run("detect", f"{survey}/east", "--out", "results", *model, "--threshold", 0.001)
    output = run("evaluate", survey, "--detections", "results/detections.csv").stdout
    assert "10 of 20" in output


def test_folders_of_clips_in_and_a_call_type_model_out(record, run):
    for name in ("S1", "killer_whale buzz"):
        for day in range(1, 6):
            record(f"clips/{name}/2024050{day}_120000.wav", 2, [0.2], rate=24_000)
    run("train", "clips", "--task", "call-types", "--steps", 1, "--out", "model")
    model = "--call-model", "model/call-types.onnx"
    assert "call-types.onnx learnt from" in run("evaluate", "clips", *model, status=1).stderr
    output = run("evaluate", "clips", *model, "--annotated-calls", "--allow-training-data").stdout
    cells = [line.replace("|", " ").split()[:3] for line in output.splitlines()]
    assert cells[-2:] == [["S01", "5", "5"], ["buzz", "5", "5"]]
    assert "Calls of known types named" in output
    assert "Calls found" not in output
