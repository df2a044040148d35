//! A linear model's statistic, from a fit of the permuted residuals: a signal, and its variance.

use std::array::from_fn;

use yates::Error;
use yates::request::Stop;

/// So many fits are made side by side, which the compiler keeps in vectors.
const LANES: usize = 8;
type Lanes = [f64; LANES];

/// This share of the reduced model's mean squared residual keeps Wald's variances above 0.
pub const RIDGE: f64 = 1e-10;

/// The vectors, and each line of `weights`, have an entry for every position.
pub struct Refit<'a> {
    /// Column after column. They have a mean of 0 in each stratum, which no row changes.
    pub values: &'a [f64],
    /// Orthonormal vectors for the full model. The last ones are tested.
    pub basis: &'a [f64],
    pub tested: usize,
    pub weights: &'a [f64],
    pub formula: Formula<'a>,
}

pub enum Formula<'a> {
    /// A t for each of these directions among the tested vectors, with a line of weights for e².
    Separate(&'a [f64]),
    /// One t, whose weighted errors are summed within these strata, and then squared.
    ByStratum(&'a [u32]),
    /// The root of Wald's statistic. The weights are the tested vectors over 1 − h.
    Joint,
}

impl Refit<'_> {
    pub fn results(&self, size: usize) -> usize {
        let signals = match self.formula {
            Formula::Separate(directions) => directions.len() / self.tested,
            _ => 1,
        };
        2 * signals * (self.values.len() / size)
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
        let [mut coefficients, mut parts, mut scratch] = from_fn(|_| Vec::new());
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
            parts.clear();
            let along = &coefficients[coefficients.len() - self.tested..];
            self.push_parts(along, &mut errors, &mut scratch, &mut parts);
            for (lane, out) in out.chunks_mut(results).enumerate() {
                out.iter_mut()
                    .zip(&parts)
                    .for_each(|(out, part)| *out = part[lane]);
            }
        }
        Ok(())
    }

    fn push_parts(
        &self,
        along: &[Lanes],
        errors: &mut [Lanes],
        scratch: &mut Vec<Lanes>,
        parts: &mut Vec<Lanes>,
    ) {
        if let Formula::ByStratum(strata) = self.formula {
            scratch.clear();
            scratch.resize(errors.len(), [0.0; LANES]);
            for ((&stratum, &weight), &error) in strata.iter().zip(self.weights).zip(&*errors) {
                let sum = &mut scratch[stratum as usize];
                *sum = add(*sum, [weight; LANES], error);
            }
            return parts.extend([along[0], products(scratch, scratch)]);
        }
        let signal = products(along, along);
        let mut ridge = [0.0; LANES];
        if self.tested > 1 {
            let residuals = add(signal, [1.0; LANES], products(errors, errors));
            ridge = residuals.map(|sum| RIDGE * sum.max(1e-32) / errors.len() as f64);
        }
        errors
            .as_flattened_mut()
            .iter_mut()
            .for_each(|error| *error *= *error);
        if let Formula::Separate(directions) = self.formula {
            for (direction, weights) in directions
                .chunks(self.tested)
                .zip(self.weights.chunks(errors.len()))
            {
                let variance = add(ridge, [1.0; LANES], dot(weights.iter().copied(), errors));
                parts.extend([dot(direction.iter().copied(), along), variance]);
            }
            return;
        }
        let wald = self.wald(along, errors, ridge, scratch);
        let variance = |lane: usize| match wald[lane] {
            0.0 => ridge[lane],
            wald => signal[lane] / wald * self.tested as f64,
        };
        parts.extend([signal.map(f64::sqrt), from_fn(variance)]);
    }

    /// cᵀV⁻¹c, by Cholesky's factor of V. With c as one more line, the factor's last line is the solution.
    fn wald(
        &self,
        along: &[Lanes],
        squares: &[Lanes],
        ridge: Lanes,
        factor: &mut Vec<Lanes>,
    ) -> Lanes {
        let (size, tested) = (squares.len(), self.tested);
        let vectors = &self.basis[self.basis.len() - tested * size..];
        factor.resize((tested + 1) * tested, [0.0; LANES]);
        for (step, weights) in self.weights.chunks(size).enumerate() {
            let mut root = [0.0; LANES];
            for line in step..=tested {
                let entry = match vectors.chunks(size).nth(line) {
                    Some(vector) => dot(
                        weights.iter().zip(vector).map(|(one, other)| one * other),
                        squares,
                    ),
                    None => along[step],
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
    let terms = weights.zip(values);
    terms.fold([0.0; LANES], |sum, (weight, &value)| {
        add(sum, [weight; LANES], value)
    })
}

#[inline(always)]
fn products(one: &[Lanes], other: &[Lanes]) -> Lanes {
    let terms = one.iter().zip(other);
    terms.fold([0.0; LANES], |sum, (&one, &other)| add(sum, one, other))
}
