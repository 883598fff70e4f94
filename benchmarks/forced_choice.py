"""A call-type model's accuracy as the second paper counts it: every call must get a type.

    python benchmarks/forced_choice.py ../shared/corpus day 1:MODEL.onnx 2:MODEL.onnx ...

Each model names the annotated calls of the fold, of four, that it was trained without. The second
argument is the `--group-by` that it was trained with; `file` is a split at random within each type.
"""

import sys
from dataclasses import replace
from pathlib import Path

from orca_plugin.engine import Engine, Settings
from orca_plugin.evaluation.result import Evaluation, evaluate_model
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.selection import Selection

corpus, group_by, *models = sys.argv[1:]
loader = Loader(Selection([Path(corpus)], group_by=group_by, leave_out=["speech"]))
predictions = []
for fold, path in (model.split(":", 1) for model in models):
    engine = Engine(Settings(call_model=path))
    about = engine.call_model.metadata
    engine.call_model.metadata = replace(about, smoothing=replace(about.smoothing, on=0.0))
    _, unmet = split(loader.tracks(), int(fold), 4, loader.unfiltered)
    predictions += evaluate_model(engine, unmet, annotated_calls=True).predictions
result = Evaluation(predictions)
calls = [call for call in result.calls if call.span.call_type in result.types]
print(f"{sum(call.name == call.span.call_type for call in calls)} of {len(calls)} right")
