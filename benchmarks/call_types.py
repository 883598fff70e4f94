"""Cross-validate the bundled call types, with nothing chosen on the fold that is scored.

    python benchmarks/call_types.py ../shared/corpus "runs/{fold}/a/detector.onnx" \
        "runs/{fold}/b/call-types.onnx"

For each fold, the weights of the join, the threshold and the names to withhold are chosen on the
other three. The last line gives the choice on all four, which is what `naming.joining` holds.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from typed_calls import FOLDS, TEN_TYPES, share, typed_calls

from orca_plugin.contours.shapes import SHAPE
from orca_plugin.contours.tracer import Tracer
from orca_plugin.inference.classification import classify
from orca_plugin.inference.model import Model
from orca_plugin.naming.joining import Joining, joined
from orca_plugin.naming.namer import Namer

PRECISION = 0.9
# A name is withheld if no more than this share of its uses are right. A stricter rule withholds
# good names whose calls lie mostly in the scored fold.
WITHHELD_UNDER = 0.5
THRESHOLDS = np.arange(0.3, 0.95, 0.025)
OTHER = len(TEN_TYPES)


def gather(corpus, detectors, call_models):
    """Each call's fold and type, and the evidence of each event, with the number of its call."""
    tracer, calls, owners, evidence = Tracer("contours"), [], [], []

    @cache
    def models(fold):
        model = Model(call_models.format(fold=fold), "cpu")
        return model, Joining(model)

    for number, call in enumerate(typed_calls(corpus, detectors)):
        calls.append((call.fold, call.call_type))
        model, joining = models(call.fold)
        order = [*map(joining.ranked.index, TEN_TYPES), OTHER]
        for sound in call.sounds:
            shapes = np.array([Namer(None, tracer).named([sound])[0][1].shape], SHAPE)
            evidence.append(joining.evidence(classify(model, [sound], True), shapes)[0, order])
            owners.append(number)
    return *map(np.array, zip(*calls, strict=True)), np.array(owners), np.array(evidence)


class Calls:
    def __init__(self, folds, types, owners, evidence):
        self.folds, self.types, self.owners, self.evidence = folds, types, owners, evidence
        self.truth = np.array([TEN_TYPES.index(t) if t in TEN_TYPES else OTHER for t in types])

    def chances(self, weights):
        """Those of each call's most confident event. A call that was not found has none."""
        chances, best = joined(self.evidence, weights), np.zeros((len(self.truth), OTHER + 1))
        order = np.argsort(chances[:, :OTHER].max(1))
        best[self.owners[order]] = chances[order]
        return best

    def names(self, weights, threshold, withheld):
        chances = self.chances(weights)[:, :OTHER]
        given = (chances.max(1) >= threshold) & ~np.isin(chances.argmax(1), withheld)
        return np.where(given, chances.argmax(1), OTHER)

    def choose(self, among, used):
        """Weights by likelihood, and then the lowest threshold that reaches the precision."""
        events = among[self.owners]
        truth = self.truth[self.owners[events]]

        def loss(weights):
            logits = self.evidence[events].astype(float) @ (weights * used)
            return np.mean(np.logaddexp.reduce(logits, 1) - logits[range(len(truth)), truth])

        weights = minimize(loss, [0.5, 10, 0]).x * used
        for threshold in THRESHOLDS:
            names = self.names(weights, threshold, [])[among]
            right = names == self.truth[among]
            uses = [right[names == n] for n in range(OTHER)]
            withheld = [
                n for n, own in enumerate(uses) if len(own) and own.mean() <= WITHHELD_UNDER
            ]
            given = ~np.isin(names, [*withheld, OTHER])
            if right[given].sum() >= PRECISION * given.sum():
                break
        return weights, threshold, withheld


def report(title, calls, used):
    names, chances = calls.truth.copy(), np.zeros((len(calls.truth), OTHER + 1))
    for fold in FOLDS:
        scored = calls.folds == fold
        weights, threshold, withheld = calls.choose(~scored, used)
        names[scored] = calls.names(weights, threshold, withheld)[scored]
        chances[scored] = calls.chances(weights)[scored]
    ten, given, right = calls.truth != OTHER, names != OTHER, names == calls.truth
    ranks = np.argsort(-chances[:, :OTHER], 1) == calls.truth[:, None]
    ranks &= chances.any(1, keepdims=True)
    print(f"\n{title}")
    print(f"  Names that are right: {share((given & right).sum(), given.sum())}")
    print(f"  Calls of the ten types named rightly: {share((ten & right).sum(), ten.sum())}")
    print(f"  Other calls named: {share((~ten & given).sum(), (~ten).sum())}")
    print(f"  The right type is first: {share(ranks[:, 0].sum(), ten.sum())}")
    print(f"  It is among the first three: {share(ranks[:, :3].sum(), ten.sum())}")
    print(f"  Calls of the ten types found: {share((ten & chances.any(1)).sum(), ten.sum())}")
    weights, threshold, withheld = calls.choose(calls.folds > 0, used)
    held = ", ".join(TEN_TYPES[n] for n in withheld) or "nothing"
    print(f"  On all folds: weights {weights.round(2)}, threshold {threshold:.3f}, withhold {held}")


if __name__ == "__main__":
    corpus, detectors, call_models = sys.argv[1:]
    calls = Calls(*gather(Path(corpus), detectors, call_models))
    report("The network alone", calls, np.array([1, 0, 1]))
    report("Contours alone", calls, np.array([0, 1, 1]))
    report("Joined", calls, np.array([1, 1, 1]))
