"""A linear test as the manual defines it: indicators for the strata, and a refit for every resample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import yates

# On the small, tidy numbers of the tests, what differs by less is equal on paper.
TIE = 1e-9


@dataclass
class Case:
    y: np.ndarray
    x: object
    covariates: object = None
    strata: object = None

    def run(self, **options):
        return yates.linear_test(self.y, self.x, self.covariates, strata=self.strata, **options)

    def matrices(self):
        """The reduced model's, and that of x."""
        strata = np.zeros(len(self.y)) if self.strata is None else self.strata
        parts = [pd.get_dummies(pd.Series(list(strata)))]
        if self.covariates is not None:
            parts.append(pd.get_dummies(pd.DataFrame(self.covariates), drop_first=True))
        x = pd.get_dummies(pd.DataFrame(self.x), drop_first=True)
        return np.column_stack(parts).astype(float), x.to_numpy(float)

    def statistics(self, count, seed, stream=0):
        """Those of the data, and of each resample, with a column for each of y."""
        reduced, x = self.matrices()
        y = np.reshape(self.y, (len(x), -1))
        residuals = y - reduced @ np.linalg.lstsq(reduced, y)[0]
        rows = yates.Permutations(len(x), seed, stream=stream, strata=self.strata)[:count]
        values = refit(np.stack([y, *residuals[rows]]), reduced, x)
        return values[0], values[1:]

    def reached(self, count, seed, alternative="two-sided", **options):
        observed, null = (turned(each, alternative) for each in self.statistics(count, seed, **options))
        return null >= observed - TIE

    def pvalues(self, count, seed, **options):
        return (self.reached(count, seed, **options).sum(axis=0) + 1) / (count + 1)

    def adjusted_pvalues(self, count, seed, alternative="two-sided"):
        observed, null = (turned(each, alternative) for each in self.statistics(count, seed))
        adjusted = np.zeros(len(observed))
        order = np.argsort(-observed)
        for rank, column in enumerate(order):
            reached = null[:, order[rank:]].max(axis=1) >= observed[column] - TIE
            adjusted[column] = max((reached.sum() + 1) / (count + 1), adjusted.max())
        return adjusted


def turned(values, alternative):
    return {"two-sided": np.abs(values), "greater": values, "less": -values}[alternative]


def refit(ys, reduced, x):
    """t or F for a stack of tables."""
    full = np.column_stack([reduced, x])
    inverse = np.linalg.pinv(full)
    errors = ys - full @ (inverse @ ys)
    if x.shape[1] == 1:
        slack = 1 - np.diag(full @ inverse)
        weights = np.divide(inverse[-1] ** 2, slack, out=np.zeros(len(x)), where=slack > TIE)
        signal = inverse[-1] @ ys
        noise = np.sqrt(weights @ errors**2)
    else:
        freedom = len(x) - np.linalg.matrix_rank(full)
        explained = ys - errors - reduced @ (np.linalg.pinv(reduced) @ ys)
        signal = (explained**2).sum(axis=1) / x.shape[1]
        noise = (errors**2).sum(axis=1) / freedom
    with np.errstate(all="ignore"):
        return np.where(np.abs(signal) < 1e-12, 0, signal / np.where(noise < 1e-12, 0, noise))
