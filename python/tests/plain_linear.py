"""A linear test as the manual defines it: indicators for the strata, and a refit for every resample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.stats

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

    def fits(self, count, seed, stream=0, rows=None):
        """That of the data, and then one for each resample."""
        reduced, x = self.matrices()
        y = np.reshape(self.y, (len(x), -1)).astype(float)
        if rows is None:
            rows = yates.Permutations(len(x), seed, stream=stream, strata=self.strata)[:count]
        levels = pd.get_dummies(pd.DataFrame(self.x)).to_numpy(float)
        return Fits(np.stack([y, *residuals_of(y, reduced)[rows]]), reduced, x, levels, self.strata)

    def goes_by_tails(self):
        fits = self.fits(0, 0)
        two_values = [len(set(column)) == 2 for column in np.reshape(self.y, (len(self.y), -1)).T]
        return fits.is_skewed() | (np.array(two_values) & (fits.q == 1))

    def tails(self, count, seed, alternative="two-sided", by_tails=None, **options):
        """For each column, which resamples are in each of the tails that its p-value needs."""
        fits = self.fits(count, seed, **options)
        by_tails = self.goes_by_tails() if by_tails is None else np.broadcast_to(by_tails, fits.columns)
        plain = reached(turned(fits.statistic(), alternative))[None]
        if alternative != "two-sided":
            return list(np.moveaxis(plain, -1, 0))
        signed = [fits.statistic()] if fits.q == 1 else fits.contrasts()
        apart = np.array([reached(sign * each) for each in signed for sign in (1, -1)])
        return [(apart if each else plain)[..., column] for column, each in enumerate(by_tails)]

    def pvalues(self, count, seed, **options):
        tails = self.tails(count, seed, **options)
        return np.array([min(len(each) * ((each.sum(axis=1).min() + 1) / (count + 1)), 1) for each in tails])

    def adjusted_pvalues(self, count, seed, alternative="two-sided"):
        values = turned(self.fits(count, seed).statistic(), alternative)
        adjusted = np.zeros(values.shape[1])
        order = np.argsort(-values[0])
        for rank, column in enumerate(order):
            extreme = reached(values[:, order[rank:]].max(axis=1))
            adjusted[column] = max((extreme.sum() + 1) / (count + 1), adjusted.max())
        return np.maximum(adjusted, self.pvalues(count, seed, alternative=alternative))


def turned(values, alternative):
    return {"two-sided": np.abs(values), "greater": values, "less": -values}[alternative]


def reached(values):
    """Which of the later values are at least the first. The ridge moves ties apart, and may cost digits."""
    size = np.nan_to_num(np.abs(values[0]), posinf=0)
    return values[1:] >= values[0] - TIE - size * (1e-9 + np.minimum(1e-14 * size**2, 1e-5))


def residuals_of(values, matrix):
    return values - matrix @ (np.linalg.pinv(matrix) @ values)


def ratio(signal, variance):
    with np.errstate(all="ignore"):
        return np.where(np.abs(signal) < 1e-12, 0, signal / np.sqrt(np.where(variance < 1e-24, 0, variance)))


class Fits:
    """Of a stack of tables, with the manual's letters."""

    def __init__(self, ys, reduced, x, levels, strata):
        full = np.column_stack([reduced, x])
        self.q, self.columns = x.shape[1], ys.shape[-1]
        self.Q, triangle = np.linalg.qr(residuals_of(x, reduced))
        self.Q *= np.sign(np.diag(triangle))
        self.r, self.e = residuals_of(ys, reduced), residuals_of(ys, full)
        self.c = np.einsum("ia,fic->fca", self.Q, self.r)
        slack = 1 - np.diag(full @ np.linalg.pinv(full))
        weights = np.divide(1, slack, out=np.zeros(len(x)), where=slack > TIE)
        self.V = np.einsum("ia,ib,fic->fcab", self.Q * weights[:, None], self.Q, self.e**2, optimize=True)
        if self.q > 1:
            ridge = 1e-10 * np.maximum((self.r**2).mean(axis=1), 1e-40)
            self.V += ridge[..., None, None] * np.eye(self.q)
        self.levels = levels
        members = pd.get_dummies(pd.Series(list([0] * len(x) if strata is None else strata))).to_numpy(float)
        self.members = members[:, self.Q[:, 0] ** 2 @ members > TIE]

    def statistic(self):
        """t, or the root of Wald's statistic."""
        if self.q > 1:
            c = np.where(np.abs(self.c) < 1e-12, 0, self.c)
            return np.sqrt((c * np.linalg.solve(self.V, c[..., None])[..., 0]).sum(axis=-1) / self.q)
        c, variance = self.c[..., 0], self.V[..., 0, 0]
        sizes, H = self.members.sum(axis=0), self.members.T @ self.Q**2
        if len(sizes) >= 10 and sizes.max() > 2 and sizes @ H <= 10 + TIE:
            u = self.members.T @ (self.Q * self.r)
            variance = ((u - H * c[:, None]) ** 2 / (1 - H)).sum(axis=1)
        return ratio(c, variance)

    def contrasts(self):
        directions = [each / np.linalg.norm(each) for each in self.levels.T @ self.Q]
        return [ratio(self.c @ each, self.V @ each @ each) for each in directions]

    def is_skewed(self):
        of_design = np.sqrt((np.einsum("ia,ib,ic->abc", self.Q, self.Q, self.Q) ** 2).sum() / self.q)
        skewness = [scipy.stats.skew(column) if column.std() > TIE else 0 for column in self.e[0].T]
        return np.abs(skewness) * of_design > 0.3
