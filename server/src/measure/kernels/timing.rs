//! Running a kernel again and again until its time is steady.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// A GPU needs about this much work to raise its clock. Short kernels stop at a count instead.
const WARM_UP_MS: f64 = 20.0;
const MOST_WARM_UPS: usize = 25;
const FEWEST_SAMPLES: usize = 3;
const MOST_SAMPLES: usize = 200;
/// The median must be this certain, and drift no more than twice as much, as a share of itself.
const STEADY: f64 = 0.005;
/// A kernel this many times slower than its rival cannot win, however it is measured.
const FAR_BEHIND: f64 = 1.5;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Effort {
    /// The fastest time so far, if there is one, lets a far slower kernel stop early.
    Usual { rival_ms: Option<f64> },
    /// For deciding among the fastest few.
    Thorough,
}

/// Milliseconds, in the order in which they were measured. There is at least one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Times(pub Vec<f64>);

impl Times {
    pub fn median(&self) -> f64 {
        quantile(&self.0, 0.5)
    }

    /// The width of the middle half of the times, as a share of their median.
    pub fn spread(&self) -> f64 {
        let width = quantile(&self.0, 0.75) - quantile(&self.0, 0.25);
        if width > 0.0 {
            width / self.median()
        } else {
            0.0
        }
    }

    fn is_steady(&self) -> bool {
        let (earlier, later) = self.0.split_at(self.0.len() / 2);
        let drift = (quantile(earlier, 0.5) - quantile(later, 0.5)).abs();
        // For normal noise, the standard error of a median is about the spread over the root of n.
        let error = self.spread() / (self.0.len() as f64).sqrt();
        error <= STEADY && drift <= 2.0 * STEADY * self.median()
    }
}

/// `run` launches the kernel once and gives its time. The launch that was checked took `first_ms`.
pub(super) fn time<Error>(
    effort: Effort,
    first_ms: f64,
    mut run: impl FnMut() -> Result<f64, Error>,
) -> Result<Times, Error> {
    let (usual_samples, patience, rival_ms) = match effort {
        Effort::Usual { rival_ms } => (5, Duration::from_millis(300), rival_ms),
        Effort::Thorough => (15, Duration::from_secs(1), None),
    };
    let (started, mut warmed_ms) = (Instant::now(), first_ms);
    for _ in 0..MOST_WARM_UPS {
        if warmed_ms >= WARM_UP_MS || started.elapsed() > patience {
            break;
        }
        warmed_ms += run()?;
    }
    let (started, mut times) = (Instant::now(), Times(Vec::new()));
    loop {
        times.0.push(run()?);
        let count = times.0.len();
        let is_far_behind = |rival| times.0.iter().all(|&time| time > FAR_BEHIND * rival);
        let is_futile = started.elapsed() > patience || rival_ms.is_some_and(is_far_behind);
        if count >= usual_samples && times.is_steady()
            || count >= FEWEST_SAMPLES && is_futile
            || count == MOST_SAMPLES
        {
            return Ok(times);
        }
    }
}

fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (
        sorted[place.floor() as usize],
        sorted[place.ceil() as usize],
    );
    below + (above - below) * place.fract()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timed(rival_ms: Option<f64>, mut times: impl Iterator<Item = f64>) -> Times {
        let run = || times.next().ok_or(());
        time(Effort::Usual { rival_ms }, 10.0, run).unwrap()
    }

    #[test]
    fn the_warm_up_and_an_outlier_do_not_count() {
        let times = [30.0, 4.0, 4.0, 9.0, 4.0, 4.0];
        assert_eq!(timed(None, times.into_iter()).median(), 4.0);
    }

    #[test]
    fn a_drifting_time_is_followed_until_it_settles() {
        let settling = (0..).map(|launch| 4.0 + 8.0 * 0.5f64.powi(launch));
        assert!(timed(None, settling).median() < 4.05);
    }

    #[test]
    fn a_far_slower_kernel_gets_few_launches() {
        let noisy = || [20.0, 30.0].into_iter().cycle();
        assert_eq!(timed(Some(5.0), noisy()).0.len(), FEWEST_SAMPLES);
        assert!(timed(Some(19.0), noisy()).0.len() > FEWEST_SAMPLES);
    }
}
