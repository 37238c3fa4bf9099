//! Holding a buffer against the one that it should equal.

use super::element::Number;
use super::launch::Tolerance;
use super::outcome::Mismatch;

const MOST_SAMPLES: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Numbers<'a> {
    pub number: Number,
    pub bytes: &'a [u8],
}

pub(super) struct Comparison<'a> {
    pub name: &'a str,
    pub found: Numbers<'a>,
    pub wanted: Numbers<'a>,
    pub tolerance: Tolerance,
}

impl Numbers<'_> {
    fn each(&self) -> std::slice::ChunksExact<'_, u8> {
        self.bytes.chunks_exact(self.number.bytes())
    }

    fn text(&self, bytes: &[u8]) -> String {
        match self.number {
            Number::Double => format!("{:?}", self.number.read(bytes)),
            number if number.is_integer() => number.read_integer(bytes).to_string(),
            number => format!("{:?}", number.read(bytes) as f32),
        }
    }

    /// The median magnitude. A result near zero comes of larger terms that cancel, so its rounding
    /// errors are those of the buffer's usual numbers. A mean would let one huge number excuse all.
    fn usual_magnitude(&self) -> f64 {
        let stride = (self.each().len() / MOST_SAMPLES) | 1;
        let sample = self
            .each()
            .step_by(stride)
            .map(|bytes| self.number.read(bytes).abs());
        let mut magnitudes: Vec<f64> = sample.filter(|value| value.is_finite()).collect();
        magnitudes.sort_by(f64::total_cmp);
        magnitudes
            .get(magnitudes.len().saturating_sub(1) / 2)
            .copied()
            .unwrap_or(0.0)
    }
}

impl Comparison<'_> {
    pub fn by_elements(&self) -> Option<Mismatch> {
        let (found, wanted, name) = (self.found, self.wanted, self.name.to_owned());
        if found.number == wanted.number && found.bytes == wanted.bytes {
            return None;
        }
        if found.each().len() != wanted.each().len() {
            let (found, wanted) = (found.each().len() as u64, wanted.each().len() as u64);
            return Some(Mismatch::Length {
                name,
                found,
                wanted,
            });
        }
        let (magnitude, relative) = (wanted.usual_magnitude(), self.relative_tolerance());
        let are_integers = found.number.is_integer() && wanted.number.is_integer();
        let differs = |(_, (one, other)): &(usize, (&[u8], &[u8]))| {
            let right = wanted.number.read(other);
            let gap = if are_integers {
                (found.number.read_integer(one) - wanted.number.read_integer(other)) as f64
            } else {
                gap(found.number.read(one), right)
            };
            !self.allows(gap, relative * right.abs().max(magnitude))
        };
        let mut wrong = found.each().zip(wanted.each()).enumerate().filter(differs);
        let (index, (one, other)) = wrong.next()?;
        Some(Mismatch::Elements {
            name,
            count: 1 + wrong.count() as u64,
            index: index as u64,
            found: found.text(one),
            wanted: wanted.text(other),
        })
    }

    pub fn by_sum(&self) -> Option<Mismatch> {
        let sum = |numbers: Numbers, term: fn(f64) -> f64| -> f64 {
            numbers
                .each()
                .map(|bytes| term(numbers.number.read(bytes)))
                .sum()
        };
        let [found, wanted] = [self.found, self.wanted].map(|numbers| sum(numbers, |term| term));
        let slack = self.relative_tolerance() * sum(self.wanted, f64::abs);
        (!self.allows(gap(found, wanted), slack)).then(|| Mismatch::Sum {
            name: self.name.to_owned(),
            found: format!("{found:?}"),
            wanted: format!("{wanted:?}"),
        })
    }

    fn relative_tolerance(&self) -> f64 {
        let default = |numbers: Numbers| numbers.number.default_tolerance();
        (self.tolerance.relative).unwrap_or(default(self.found).max(default(self.wanted)))
    }

    fn allows(&self, gap: f64, slack: f64) -> bool {
        gap == 0.0 || gap.is_finite() && gap.abs() <= slack + self.tolerance.absolute
    }
}

/// Zero also for equal infinities, and for two NaNs.
fn gap(found: f64, wanted: f64) -> f64 {
    if found == wanted || found.is_nan() && wanted.is_nan() {
        0.0
    } else {
        found - wanted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(number: Number, found: &[f64], wanted: &[f64]) -> bool {
        let [found, wanted] = [found, wanted].map(|values| {
            let mut bytes = Vec::new();
            values
                .iter()
                .for_each(|&value| number.append(value, &mut bytes));
            bytes
        });
        let [found, wanted] = [&found, &wanted].map(|bytes| Numbers { number, bytes });
        let tolerance = Tolerance::default();
        Comparison {
            name: "c",
            found,
            wanted,
            tolerance,
        }
        .by_elements()
        .is_none()
    }

    #[test]
    fn rounding_passes_and_errors_do_not() {
        let floats = |found: &[f64], wanted: &[f64]| agree(Number::Float, found, wanted);
        assert!(floats(&[100.001, 1e-4, 90.0], &[100.0, -1e-4, 90.0]));
        assert!(!floats(&[100.1, 0.0, 90.0], &[100.0, 0.0, 90.0]));
        assert!(!floats(&[2e-9, 1e-9], &[1e-9, 1e-9]));
        assert!(!floats(&[1e30, 1.0, 2.0], &[1e30, 1.0, 1.0]));
        assert!(!agree(Number::Signed(4), &[1_000_001.0], &[1_000_000.0]));
    }

    #[test]
    fn nan_and_infinity_equal_only_themselves() {
        let odd = [f64::NAN, f64::INFINITY, 1.0];
        for (one, other) in (0..3).flat_map(|one| (0..3).map(move |other| (one, other))) {
            let agrees = agree(Number::Float, &[odd[one], 1.00001], &[odd[other], 1.0]);
            assert_eq!(agrees, one == other);
        }
    }
}
