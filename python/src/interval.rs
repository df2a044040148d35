//! The ends of a linear test's confidence interval: the least and the greatest t of the data that the
//! test doesn't reject.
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

use crate::pool::interruptibly;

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

/// For each column of `curves`, the least and the greatest t at which `needed` resamples are at least as
/// extreme, or NaN if there is none. It overwrites the curves.
#[pyfunction]
pub fn accepted_t(
    py: Python,
    mut curves: PyReadwriteArray3<f64>,
    rounding: Vec<f64>,
    alternative: &str,
    needed: usize,
    threads: Option<usize>,
) -> PyResult<Vec<[f64; 2]>> {
    let (side, mirrored_side) = match alternative {
        "less" => (Side::Less, Side::Greater),
        "greater" => (Side::Greater, Side::Less),
        _ => (Side::Both, Side::Both),
    };
    let resamples = curves.shape()[1];
    let curves: &mut [Curve] = curves.as_slice_mut()?.as_chunks_mut().0;
    interruptibly(py, threads, |stop| {
        let columns = curves.par_chunks_mut(resamples).zip(rounding);
        let ends = columns.map(|(curves, rounding)| {
            let tie = rounding.max(LEAST_TIE);
            let greatest = Search { side, tie, stop }.greatest(curves, needed)?;
            // The least t is the negative of the greatest for −y.
            for [signal, _, _, mixed, _] in curves.iter_mut() {
                *signal = -*signal;
                *mixed = -*mixed;
            }
            let side = mirrored_side;
            let least = -Search { side, tie, stop }.greatest(curves, needed)?;
            Ok([least, greatest])
        });
        ends.collect()
    })
}

#[derive(Clone, Copy)]
enum Side {
    Less,
    Greater,
    Both,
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

/// Whether a resample is at least as extreme as the data, within a span.
enum Extreme {
    Always,
    Perhaps,
    Never,
}

struct Search<'a> {
    side: Side,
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
        let reaches_zero = |[signal, ..]: &&Curve| match self.side {
            Side::Less => *signal <= 0.0,
            Side::Greater => *signal >= 0.0,
            Side::Both => true,
        };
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
            match self.extreme(span, curves[index]) {
                Extreme::Always => certain += 1,
                Extreme::Perhaps => {
                    curves.swap(doubtful, index);
                    doubtful += 1;
                }
                Extreme::Never => {}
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

    fn extreme(&self, span: Span, curve: Curve) -> Extreme {
        let [least, most] = span.bounds(curve);
        let sign = span.low.signum();
        // Turned so that the greater is the more extreme.
        let [least, most, of_data] = match self.side {
            Side::Greater => [least, most, sign],
            Side::Less => [-most, -least, -sign],
            Side::Both => [least.max(-most).max(0.0), most.max(-least), 1.0],
        };
        if least >= of_data - self.tie {
            Extreme::Always
        } else if most >= of_data - self.tie {
            Extreme::Perhaps
        } else {
            Extreme::Never
        }
    }
}
