//! Tells a core that we have to ourselves from one that another thread shares, by how fast it runs
//! no-ops. A guest cannot see that thread, and it can stay busy for seconds.

/// A sibling thread makes the no-ops up to twice as slow. One that costs them only 5% can cost a
/// loop a tenth, as it also takes its share of the core's queues.
const TOLERANCE: f64 = 1.03;
/// Wider cores do not always reach their width.
const MOST_NO_OPS_PER_CYCLE: u32 = 6;
/// Alone, a core stays within this of its width, even the small core of a hybrid chip.
const WIDTH_TOLERANCE: f64 = 1.3;
const STEADY_TENTHS: usize = 7;

/// Timings of one processor, in cycles per no-op.
pub(super) struct Survey {
    pub processor: usize,
    pub probes: Vec<f64>,
}

/// The cycles per no-op of a core that nothing shares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Unshared(f64);

impl Unshared {
    /// The best pace that any processor reached. A core of known `width` must reach that too,
    /// unless it holds a pace near it steadily, which a shared core does not.
    pub fn new(surveys: &[Survey], width: Option<u32>) -> Unshared {
        let best = (surveys.iter().filter_map(Survey::best)).fold(f64::INFINITY, f64::min);
        let Some(width) = width else {
            return Unshared(best);
        };
        let expected = f64::from(width.min(MOST_NO_OPS_PER_CYCLE)).recip();
        let is_steady = (surveys.iter()).any(|it| Unshared(best).tenths_alone(it) >= STEADY_TENTHS);
        match is_steady && best < expected * WIDTH_TOLERANCE {
            true => Unshared(best),
            false => Unshared(best.min(expected)),
        }
    }

    pub fn fits(self, probe: f64) -> bool {
        probe < self.0 * TOLERANCE
    }

    /// The processors, with those first that were shared least.
    pub fn quietest_first(self, mut surveys: Vec<Survey>) -> Vec<usize> {
        surveys.sort_by_key(|survey| std::cmp::Reverse(self.tenths_alone(survey)));
        surveys.iter().map(|it| it.processor).collect()
    }

    fn tenths_alone(self, survey: &Survey) -> usize {
        let alone = survey.probes.iter().filter(|&&it| self.fits(it)).count();
        10 * alone / survey.probes.len().max(1)
    }
}

impl Survey {
    /// The very fastest probes are errors of the clock.
    fn best(&self) -> Option<f64> {
        let mut probes = self.probes.clone();
        probes.sort_by(f64::total_cmp);
        probes.get((probes.len() / 200).max(2)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALONE: f64 = 1.0 / 6.0;
    const SHARED: f64 = 1.0 / 3.0;

    /// Each processor has 100 probes, of which this many found it alone.
    fn surveys(counts: &[usize]) -> Vec<Survey> {
        let survey = |(processor, &alone): (usize, &usize)| Survey {
            processor,
            probes: Vec::from_iter((0..100).map(|it| if it < alone { ALONE } else { SHARED })),
        };
        counts.iter().enumerate().map(survey).collect()
    }

    #[test]
    fn one_quiet_processor_shows_that_the_others_are_shared() {
        let surveys = surveys(&[0, 40, 100, 0]);
        let unshared = Unshared::new(&surveys, None);
        assert!(unshared.fits(ALONE) && !unshared.fits(SHARED));
        assert_eq!(unshared.quietest_first(surveys), [2, 1, 0, 3]);
    }

    #[test]
    fn a_known_width_shows_that_all_are_shared() {
        for width in [6, 8] {
            let unshared = Unshared::new(&surveys(&[0, 0]), Some(width));
            assert!(unshared.fits(ALONE) && !unshared.fits(SHARED));
        }
    }

    #[test]
    fn a_sibling_that_is_at_times_almost_idle_does_not_set_the_pace() {
        let probes = Vec::from_iter((5..105).map(|it| ALONE * (1.0 + f64::from(it) / 100.0)));
        let lightest = probes[0];
        let survey = Survey {
            processor: 0,
            probes,
        };
        let unshared = Unshared::new(&[survey], Some(6));
        assert!(unshared.fits(ALONE) && !unshared.fits(lightest));
    }

    #[test]
    fn a_core_near_its_width_and_a_stray_probe_refuse_no_sample() {
        let mut probes = vec![0.2; 50];
        probes[7] = 0.1;
        let survey = Survey {
            processor: 0,
            probes,
        };
        assert_eq!(Unshared::new(&[survey], Some(6)), Unshared(0.2));
    }
}
