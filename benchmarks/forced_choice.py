"""A call-type model's accuracy as the second paper counts it: every call must get a type.

    python benchmarks/forced_choice.py ../shared/corpus day 1:MODEL.onnx 2:MODEL.onnx ...

Each model names the annotated calls of the fold, of four, that it was trained without. The second
argument is the `--group-by` that it was trained with; `file` is a split at random within each type.
"""

import sys
from pathlib import Path

from orca_plugin.engine import Engine, Settings
from orca_plugin.evaluation.result import evaluate_model
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.recording import Dataset
from orca_plugin.labelled.selection import Selection


def named_rightly(model: Path, recordings: Dataset) -> list[bool]:
    """For each annotated call of a type that the model knows, whether that is its first choice."""
    engine = Engine(Settings(call_model=model, second_opinion=None))
    result = evaluate_model(engine, recordings, annotated_calls=True)
    return [
        event.likeliest_types[0][0] == span.call_type
        for one in result.predictions
        if one.recording.is_clip
        for span, event in zip(one.recording.spans, one.events, strict=False)
        if span.call_type in result.types
    ]


def main() -> None:
    corpus, group_by, *models = sys.argv[1:]
    loader = Loader(Selection([Path(corpus)], group_by=group_by, leave_out=["speech"]))
    right = []
    for fold, path in (model.split(":", 1) for model in models):
        _, unmet = split(loader.tracks(), int(fold), 4, loader.unfiltered)
        right += named_rightly(Path(path), unmet)
    print(f"{sum(right)} of {len(right)} right")


if __name__ == "__main__":
    main()
