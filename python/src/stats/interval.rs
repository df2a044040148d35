//! An end of a confidence interval: the greatest t of the data that the test doesn't reject.
//!
//! A resample can pass the data's t up to four times as that rises, so the accepted values may have gaps,
//! and plain bisection could stop at the wrong edge. The search bounds each resample over a whole span of
//! t instead. A span that too few can reach is dropped, and any other is halved, upper half first. Only
//! the resamples that are still in doubt go along, so all of it costs a few passes over them.

use numpy::{PyReadwriteArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;
use yates::Error;
use yates::request::Stop;

use crate::place::interruptibly;

/// The search takes these for 0 and for infinity, so that no bound is NaN.
const NEAREST: f64 = 1e-100;
const FARTHEST: f64 = 1e100;
/// A span that is this narrow, for its distance from 0, is a point.
const PRECISION: f64 = 1e-13;
/// A resample within this share of the data's t ties with it, even if the data has no rounding.
const LEAST_TIE: f64 = 1e-10;
/// A variance that falls below this share of its first term is rounding. Kept there, it makes 0 of 0 / 0.
const LEAST_VARIANCE: f64 = 1e-13;

/// With `[a, b, c, d, e]`, a resample's t is `(a + b t) / √(c + d t + e t²)` where the data's is `t`.
type Curve = [f64; 5];

/// For each column of `curves`, the greatest t at which enough resamples are at least as great, or NaN if
/// there is none. A column has its rounding, whether it goes by |t|, and how many are enough. The curves
/// are left in another order.
#[pyfunction]
pub fn greatest_t(
    py: Python,
    mut curves: PyReadwriteArray3<f64>,
    columns: Vec<(f64, bool, usize)>,
    threads: Option<usize>,
) -> PyResult<Vec<f64>> {
    let resamples = curves.shape()[1];
    let curves: &mut [Curve] = curves.as_slice_mut()?.as_chunks_mut().0;
    interruptibly(py, threads, |stop| {
        let columns = curves.par_chunks_mut(resamples).zip(columns);
        let ends = columns.map(|(curves, (rounding, by_size, needed))| {
            let tie = rounding.max(LEAST_TIE);
            Search { by_size, tie, stop }.greatest(curves, needed)
        });
        ends.collect()
    })
}

/// Values of t on one side of 0.
#[derive(Clone, Copy)]
struct Span {
    low: f64,
    high: f64,
}

impl Span {
    /// The lower and the upper half, unless it is a point. A far end is approached by doubling.
    fn halves(self) -> Option<[Self; 2]> {
        let Self { low, high } = self;
        let near = low.abs().min(high.abs());
        let middle = (near + (high - low) / 2.0).min(2.0 * near + 1.0);
        let middle = middle.copysign(low);
        let is_point = high - low <= PRECISION * near.max(1.0);
        (!is_point).then_some([Self { low, high: middle }, Self { low: middle, high }])
    }

    /// Bounds of the resample's t over the size of the data's. For a resample that only gives the data
    /// again they are exact, which bounds of the two t's themselves would never be.
    fn bounds(self, [a, b, c, d, e]: Curve) -> [f64; 2] {
        let ends = [self.low, self.high];
        let signals = ends.map(|t| (a + b * t) / t.abs());
        let variance = |t: f64| (c + t * (d + t * e)).max(LEAST_VARIANCE * c);
        let vertex = if e > 0.0 { -d / (2.0 * e) } else { self.low };
        let narrowest = variance(vertex.clamp(self.low, self.high));
        let widest = variance(self.low).max(variance(self.high));

        let over_root = |signal: f64, variance: f64| {
            if signal == 0.0 {
                0.0
            } else {
                signal / variance.sqrt()
            }
        };
        let least = signals[0].min(signals[1]);
        let most = signals[0].max(signals[1]);
        [
            over_root(least, if least < 0.0 { narrowest } else { widest }),
            over_root(most, if most > 0.0 { narrowest } else { widest }),
        ]
    }
}

struct Search<'a> {
    by_size: bool,
    tie: f64,
    stop: &'a Stop,
}

impl Search<'_> {
    fn greatest(&self, curves: &mut [Curve], needed: usize) -> Result<f64, Error> {
        let positive = Span {
            low: NEAREST,
            high: FARTHEST,
        };
        if let Some(t) = self.greatest_in(positive, curves, needed)? {
            return Ok(if t == FARTHEST { f64::INFINITY } else { t });
        }
        let reaches_zero = |[signal, ..]: &&Curve| self.by_size || *signal >= 0.0;
        if curves.iter().filter(reaches_zero).count() >= needed {
            return Ok(0.0);
        }
        let negative = Span {
            low: -FARTHEST,
            high: -NEAREST,
        };
        Ok(self
            .greatest_in(negative, curves, needed)?
            .unwrap_or(f64::NAN))
    }

    fn greatest_in(
        &self,
        span: Span,
        curves: &mut [Curve],
        needed: usize,
    ) -> Result<Option<f64>, Error> {
        self.stop.check()?;
        let mut certain = 0;
        let mut doubtful = 0;
        for index in 0..curves.len() {
            let [least, most] = span.bounds(curves[index]);
            let [least, most, of_data] = if self.by_size {
                [least.max(-most).max(0.0), most.max(-least), 1.0]
            } else {
                [least, most, span.low.signum()]
            };
            if least >= of_data - self.tie {
                certain += 1;
            } else if most >= of_data - self.tie {
                curves.swap(doubtful, index);
                doubtful += 1;
            }
        }
        if certain + doubtful < needed {
            return Ok(None);
        }
        let Some([lower, upper]) = span.halves().filter(|_| certain < needed) else {
            return Ok(Some(span.high));
        };
        let curves = &mut curves[..doubtful];
        match self.greatest_in(upper, curves, needed - certain)? {
            None => self.greatest_in(lower, curves, needed - certain),
            found => Ok(found),
        }
    }
}
