"""Train and test the papers' call-type recipe on the second paper's kind of split.

    python benchmarks/paper_types.py ../shared/corpus runs/1 1 [OPTIONS OF TRAIN]

The clips of each of ten types are dealt at random into six parts, and the numbered part is the
test. A sixth of the rest is for validation. As in the paper, there are no calls of other types,
and every call must get a name. One encounter's calls fall on both sides, so this flatters a model.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd
from forced_choice import named_rightly
from typed_calls import TEN_TYPES

from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.selection import Selection


def write_manifest(corpus: Path, part: int, folder: Path) -> None:
    """The corpus's `train` split, dealt again. Its noise is there to be added to the calls."""
    rows = pd.read_csv(corpus / "manifest.tsv", sep="\t", dtype=str, keep_default_na=False)
    rows = rows[rows.split == "train"]
    calls = rows[rows.detail.isin(TEN_TYPES) & (rows.extent == "clip") & (rows.doubtful == "")]
    calls = calls.sample(frac=1, random_state=0).sort_values("detail", kind="stable")
    calls.iloc[part - 1 :: 6, calls.columns.get_loc("split")] = "test"
    rows = pd.concat([calls, rows[(rows.label == "noise") & (rows.detail != "human speech")]])
    rows["group"] = rows["path"] = [str(corpus.resolve() / path) for path in rows.path]
    folder.mkdir(parents=True, exist_ok=True)
    rows.to_csv(folder / "manifest.tsv", sep="\t", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("part", type=int, choices=range(1, 7))
    arguments, options = parser.parse_known_args()
    data = arguments.out / "data"
    write_manifest(arguments.corpus, arguments.part, data)
    options += ["--recipe", "paper", "--task", "call-types", "--classes", ",".join(TEN_TYPES)]
    options += ["--hold-out", "1/6", "--out", arguments.out]
    subprocess.run([sys.executable, "-m", "orca_plugin", "train", data, *options], check=True)
    test = Loader(Selection([data], split="test")).tracks()
    right = named_rightly(arguments.out / "call-types.onnx", test)
    print(f"{sum(right)} of {len(right)} right")


if __name__ == "__main__":
    main()
