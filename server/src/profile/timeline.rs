//! When samples were taken, in a bounded number of bins.

use std::collections::BTreeMap;

const MOST_BINS: u64 = 64;

/// A bin holds the times that agree in all but their `shift` lowest bits. Bins double in width
/// whenever there are too many, so the length of the recording need not be known.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    shift: u32,
    bins: BTreeMap<u64, f64>,
}

impl Timeline {
    pub fn is_empty(&self) -> bool {
        self.bins.is_empty()
    }

    pub fn record(&mut self, time: u64, weight: f64) {
        *self.bins.entry(time >> self.shift).or_default() += weight;
        while self.span() >= MOST_BINS {
            self.widen_to(self.shift + 1);
        }
    }

    pub fn add(&mut self, other: &Timeline) {
        if other.shift > self.shift {
            self.widen_to(other.shift);
        }
        for (&bin, &weight) in &other.bins {
            self.record(bin << other.shift, weight);
        }
    }

    /// The weights in each bin of `whole`, which must hold all of these samples.
    pub fn within(&self, whole: &Timeline) -> Vec<f64> {
        let Some(&first) = whole.bins.keys().next() else {
            return Vec::new();
        };
        let mut weights = vec![0.0; whole.span() as usize + 1];
        for (&bin, weight) in &self.bins {
            let place = ((bin << self.shift) >> whole.shift).wrapping_sub(first);
            if let Some(sum) = weights.get_mut(place as usize) {
                *sum += weight;
            }
        }
        weights
    }

    fn span(&self) -> u64 {
        let ends = self.bins.keys().next().zip(self.bins.keys().next_back());
        ends.map_or(0, |(first, last)| last - first)
    }

    fn widen_to(&mut self, shift: u32) {
        for (bin, weight) in std::mem::take(&mut self.bins) {
            *self.bins.entry(bin >> (shift - self.shift)).or_default() += weight;
        }
        self.shift = shift;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzzing::seeded())]

        #[test]
        fn the_parts_add_up_to_the_whole(times in prop::collection::vec((any::<u64>(), 0..64u32, 0..2usize), 1..40)) {
            let (mut parts, mut whole) = ([Timeline::default(), Timeline::default()], Timeline::default());
            times.iter().for_each(|&(time, scale, part)| parts[part].record(time >> scale, 1.0));
            parts.iter().for_each(|part| whole.add(part));
            let [one, other] = parts.map(|part| part.within(&whole));
            let sums = Vec::from_iter(one.iter().zip(other).map(|(one, other)| one + other));
            prop_assert!(sums.len() as u64 <= MOST_BINS);
            prop_assert_eq!(sums.iter().sum::<f64>(), times.len() as f64);
            prop_assert_eq!(sums, whole.within(&whole));
        }
    }
}
