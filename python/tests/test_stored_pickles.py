"""Pickles of release 0.2.0, beside what that release gave for them. Most tables ask for something that a new
one may not."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import yates

FOLDER = Path(__file__).parents[2] / "tests/released/stored-0.2.0"
EXPECTED = json.loads((FOLDER / "pickles.expected").read_text())


def figures_of(stored):
    if isinstance(stored, yates.Permutations):
        return {"seed": stored.seed, "rows": stored[:3].tolist()}
    if isinstance(stored, yates.Deals):
        batches = [batch[1] if isinstance(batch, tuple) else batch for batch in stored.batches(3)]
        tally = stored.tally(average=["imps(420)", "7 / 2"], count=3)
        rows = [row for batch in batches for row in batch.tolist()]
        return {"seed": stored.seed, "rows": rows, **figures_of(tally + tally)}
    if isinstance(stored, yates.Tally):
        averages = [[each.sum, each.mean, each.standard_error] for each in stored.averages]
        return {"tried": stored.tried, "matched": stored.matched, "averages": averages}
    with pytest.raises(ValueError, match="stored by an earlier release: run the test again"):
        stored.confidence_interval()
    assert "pvalue" in repr(stored)
    return {"seed": stored.seed, "figures": np.round([stored.statistic, stored.pvalue], 9).tolist()}


def test_stored_results_load_before_the_package_is_imported():
    # As a pickle that begins with a result does.
    code = "import pickle; print(pickle.loads(b'cyates._linear._result\\nLinearTestResult\\n.').__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "LinearTestResult\n"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_pickle_gives_what_it_gave(name):
    stored = pickle.loads((FOLDER / "pickles.pickle").read_bytes())[name]
    expected = EXPECTED[name]
    if "figures" in expected:
        # The others are the ends of an interval.
        expected = expected | {"figures": expected["figures"][:2]}
    assert figures_of(stored) == expected
    assert figures_of(pickle.loads(pickle.dumps(stored))) == expected
