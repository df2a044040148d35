"""Which computation a named statistic stands for in each design."""

import numpy as np

from .arrays import sums_by, within_floats
from .design import Design
from .sample_statistic import SampleStatistic
from .scored import Scored
from .spreads import require_equal_spreads
from .studentised import BrunnerMunzel, Means, model_of

NAMES = ("mean", "t", "rank", "correlation")


def named_statistic(name: str, design: Design, is_for_max_t: bool) -> SampleStatistic:
    _require_fit(name, design)
    model = model_of(design) if design.kind == "independent" else None
    if model and is_for_max_t:
        table = within_floats(np.concatenate(design.tables()))
        if design.clusters is not None:
            table = sums_by(table, design.clusters) / np.bincount(design.clusters)[:, None]
        require_equal_spreads(model, model.fit(table))
    if model is None or design.clusters is not None:
        return Scored(name, design)
    return BrunnerMunzel(design, model) if name == "rank" else Means(name, design, model)


def _require_fit(name: str, design: Design) -> None:
    suited = ("rank", "correlation") if design.kind in ("pairings", "shifts") else ("mean", "t", "rank")
    if name not in suited:
        raise ValueError(
            f"statistic is {name!r}, but permutation_type={design.kind!r} takes "
            f"{', '.join(suited)} or a function"
        )
    if len(design.samples) != 2 and not (design.kind == "samples" and len(design.samples) == 1):
        raise ValueError(
            f"data has {len(design.samples)} samples, but {name!r} compares two: "
            "use linear_test, or a function"
        )
    if min(design.sizes) < 2 and (name == "t" or "correlation" in suited):
        raise ValueError(
            f"data has samples of sizes {design.sizes}, but {name!r} needs two observations or more"
        )
