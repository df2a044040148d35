//! A linear model's statistic, from a fit of the permuted residuals: a signal, and its variance.

use std::array::from_fn;
use std::iter::zip;

use pyo3::FromPyObject;
use yates::Error;
use yates::request::Stop;

use super::Values;

/// So many fits are made side by side, which the compiler keeps in vectors.
const LANES: usize = 8;
type Lanes = [f64; LANES];

/// This share of the reduced model's mean squared residual keeps Wald's variances above 0.
pub const RIDGE: f64 = 1e-10;

/// The vectors, and each line of `weights`, have an entry for every position. With neither `directions` nor
/// `strata`, the statistic is the root of Wald's, and the weights are the tested vectors over 1 − h.
#[derive(FromPyObject)]
pub(super) struct Refit {
    /// Column after column. They have a mean of 0 in each stratum, which no row changes.
    values: Values<f64>,
    /// Orthonormal vectors for the full model. The last ones are tested.
    basis: Values<f64>,
    tested: usize,
    weights: Values<f64>,
    /// Each of these among the tested vectors gets a t, and has a line of weights for e².
    directions: Values<f64>,
    /// For one t, whose weighted errors are summed within these, and then squared.
    strata: Values<u32>,
}

impl Refit {
    pub fn results(&self, size: usize) -> usize {
        2 * (self.directions.len() / self.tested).max(1) * (self.values.len() / size)
    }

    /// There is a fit for each row and column.
    pub fn write<T: Copy + Into<u32>>(
        &self,
        rows: &[T],
        size: usize,
        out: &mut [f64],
        stop: &Stop,
    ) -> Result<(), Error> {
        let columns = self.values.len() / size;
        let results = self.results(size) / columns;
        let mut errors = vec![[0.0; LANES]; size];
        let (mut coefficients, mut scratch) = (Vec::new(), Vec::new());
        for (number, out) in out.chunks_mut(results * LANES).enumerate() {
            stop.check()?;
            for (lane, fit) in (number * LANES..).take(out.len() / results).enumerate() {
                let values = &self.values[fit % columns * size..][..size];
                for (error, &item) in errors.iter_mut().zip(&rows[fit / columns * size..]) {
                    error[lane] = values[item.into() as usize];
                }
            }
            coefficients.clear();
            for vector in self.basis.chunks(size) {
                let coefficient = dot(vector.iter().copied(), &errors);
                for (error, &entry) in errors.iter_mut().zip(vector) {
                    *error = add(*error, [-entry; LANES], coefficient);
                }
                coefficients.push(coefficient);
            }
            let parts = self.parts(
                &coefficients[coefficients.len() - self.tested..],
                &mut errors,
                &mut scratch,
            );
            for (at, out) in out.iter_mut().enumerate() {
                *out = parts[at % results][at / results];
            }
        }
        Ok(())
    }

    /// Each signal, and then its variance.
    fn parts(&self, along: &[Lanes], errors: &mut [Lanes], scratch: &mut Vec<Lanes>) -> Vec<Lanes> {
        if !self.strata.is_empty() {
            scratch.clear();
            scratch.resize(errors.len(), [0.0; LANES]);
            for ((&stratum, &weight), &error) in zip(&*self.strata, &*self.weights).zip(&*errors) {
                let sum = &mut scratch[stratum as usize];
                *sum = add(*sum, [weight; LANES], error);
            }
            return vec![along[0], products(scratch, scratch)];
        }
        let signal = products(along, along);
        let mut ridge = [0.0; LANES];
        if self.tested > 1 {
            let residuals = add(signal, [1.0; LANES], products(errors, errors));
            ridge = residuals.map(|sum| RIDGE * sum.max(1e-32) / errors.len() as f64);
        }
        for error in errors.as_flattened_mut() {
            *error *= *error;
        }
        if !self.directions.is_empty() {
            let directions = self.directions.chunks(self.tested);
            let of_t = |(direction, weights): (&[f64], &[f64])| {
                let variance = add(ridge, [1.0; LANES], dot(weights.iter().copied(), errors));
                [dot(direction.iter().copied(), along), variance]
            };
            let lines = zip(directions, self.weights.chunks(errors.len()));
            return lines.flat_map(of_t).collect();
        }
        let wald = self.wald(along, errors, ridge, scratch);
        let variance = |lane: usize| match wald[lane] {
            0.0 => ridge[lane],
            wald => signal[lane] / wald * self.tested as f64,
        };
        vec![signal.map(f64::sqrt), from_fn(variance)]
    }

    /// cᵀV⁻¹c, by Cholesky's factor of V. With c as one more line, the factor's last line is the solution.
    fn wald(&self, c: &[Lanes], squares: &[Lanes], ridge: Lanes, factor: &mut Vec<Lanes>) -> Lanes {
        let (size, tested) = (squares.len(), self.tested);
        let vectors = &self.basis[self.basis.len() - tested * size..];
        factor.resize((tested + 1) * tested, [0.0; LANES]);
        for (step, weights) in self.weights.chunks(size).enumerate() {
            let mut root = [0.0; LANES];
            for line in step..=tested {
                let entry = match vectors.chunks(size).nth(line) {
                    Some(vector) => dot(zip(weights, vector).map(|(w, q)| w * q), squares),
                    None => c[step],
                };
                let known = products(&factor[line * tested..][..step], &factor[step * tested..]);
                if line == step {
                    root =
                        from_fn(|lane| ((entry[lane] - known[lane]).max(0.0) + ridge[lane]).sqrt());
                }
                factor[line * tested + step] =
                    from_fn(|lane| (entry[lane] - known[lane]) / root[lane]);
            }
        }
        products(&factor[tested * tested..], &factor[tested * tested..])
    }
}

#[inline(always)]
fn add(sum: Lanes, one: Lanes, other: Lanes) -> Lanes {
    from_fn(|lane| sum[lane] + one[lane] * other[lane])
}

#[inline(always)]
fn dot(weights: impl Iterator<Item = f64>, values: &[Lanes]) -> Lanes {
    let term = |sum, (weight, &value)| add(sum, [weight; LANES], value);
    zip(weights, values).fold([0.0; LANES], term)
}

#[inline(always)]
fn products(one: &[Lanes], other: &[Lanes]) -> Lanes {
    zip(one, other).fold([0.0; LANES], |sum, (&one, &other)| add(sum, one, other))
}
