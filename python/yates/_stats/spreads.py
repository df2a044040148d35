"""Max-T is refused for groups whose spreads differ. It needs the far tail, where a t is off then."""

import numpy as np

from .arrays import Array
from .model import Fit, Model
from .rearrangements import Rearrangements
from .terms import Term

# Up to this ratio of variances, max-T holds its error rate well enough.
_MOST_RATIO = 1.5
# The ratio must also be beyond that of all but so many of so many resamples.
_CHANCE_RESAMPLES = 1
_RESAMPLES = 199
_CLEAR_EFFECT = 3
# So many columns show the typical one.
_COLUMNS = 1000


def require_equal_spreads(model: Model, fit: Fit) -> None:
    columns = np.flatnonzero(fit.errors.any(axis=0))
    is_free = np.isfinite(model.slack)
    groups = {name: rows & is_free for term in model.x for name, rows in _groups_of(term).items()}
    names = [name for name, rows in groups.items() if rows.sum() > 1]
    if len(columns) < 2 or len(names) < 2:
        return
    weights = np.array([groups[name] / groups[name].sum() / model.slack for name in names])
    # Resamples of the residuals are exact if x does nothing, but would take a clear effect for spread.
    fit = fit.only(columns[:: -(-len(columns) // _COLUMNS)])
    values = np.where(np.abs(fit.statistic) > _CLEAR_EFFECT, fit.errors, fit.residuals)

    def spreads(table: Array) -> Array:
        """Each group's share of the variance in the typical column. With rare events that may be none."""
        variances = weights @ model.errors_of(table) ** 2 + 1e-20
        return np.asarray(np.median(variances / variances.sum(axis=0), axis=1) + 1e-9)

    observed = spreads(values)
    if observed.max() <= _MOST_RATIO * observed.min():
        return
    # Skewed data makes a small group look narrow, and few or correlated columns leave much to chance.
    # Resamples show both. Their seed is fixed, so that the refusal depends on the data alone.
    rows = Rearrangements(len(values), model.strata.tolist()).rows
    null = np.array([spreads(values[rows(range(index, index + 1))[0]]) for index in range(_RESAMPLES)])
    shares = np.r_[[observed], null] / np.median(null, axis=0)
    ratio, *by_chance = shares.max(axis=1) / shares.min(axis=1)
    if ratio > _MOST_RATIO and np.sum(by_chance >= ratio) <= _CHANCE_RESAMPLES:
        raise ValueError(
            f"in the typical column, the variance of {names[shares[0].argmax()]} is {ratio:.2g} times that "
            f"of {names[shares[0].argmin()]}, so max-T would find false effects: leave out adjust, and "
            "correct the p-values by Bonferroni's rule or with scipy's false_discovery_control"
        )


def _groups_of(term: Term) -> dict[str, Array]:
    values = term.values
    if term.is_level:
        return {term.source: values}
    distinct = np.unique(values).tolist()
    if len(distinct) <= 3:
        return {f"the rows where {term.source} is {each}": values == each for each in distinct}
    quarters = np.searchsorted(np.quantile(values, [0.25, 0.75]), values)
    words = enumerate(["low", "middling", "high"])
    return {f"the rows where {term.source} is {word}": quarters == number for number, word in words}
