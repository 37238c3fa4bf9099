//! Choosing which combinations to time, in a space that is too large to time whole. After a random
//! start, a model of the times so far picks the combination that could most plausibly be fastest.

mod forest;

use std::collections::HashSet;

use fastrand::Rng;

use super::expression::Value;
use super::space::Point;
use forest::{Example, Forest};

const RANDOM_TRIES: usize = 14;
/// Each choice is among this many random combinations, and the neighbours of the fastest few.
const RANDOM_CANDIDATES: usize = 300;
const FASTEST_FEW: usize = 3;
/// The model learns from this many of the fastest, and as many others, so that it stays quick.
const MOST_EXAMPLES: usize = 150;
/// How many builds may be under way ahead of the timing. More would be chosen on older knowledge.
pub(crate) const MOST_AHEAD: usize = 8;

pub(crate) struct Search<'a> {
    /// For each axis and each of its values, what the model gets to see of that value.
    features: Vec<Vec<Vec<f32>>>,
    /// The space, or a sample of it, in random order.
    pool: Vec<Point>,
    allows: &'a dyn Fn(&Point) -> bool,
    proposed: HashSet<Point>,
    /// The fastest come first. A failure has an infinite time.
    timed: Vec<(Point, f64)>,
    random: Rng,
}

impl<'a> Search<'a> {
    /// `axes` holds the values of each axis. `allows` is asked about every point that is proposed.
    pub fn new<'b>(
        axes: impl IntoIterator<Item = &'b [String]>,
        mut pool: Vec<Point>,
        allows: &'a dyn Fn(&Point) -> bool,
        seed: u64,
    ) -> Search<'a> {
        let mut random = Rng::with_seed(seed);
        random.shuffle(&mut pool);
        let features = axes.into_iter().map(features).collect();
        Search {
            features,
            pool,
            allows,
            proposed: HashSet::new(),
            timed: Vec::new(),
            random,
        }
    }

    /// `None` for a combination that did not run, or was wrong.
    pub fn learn(&mut self, point: &Point, time_ms: Option<f64>) {
        let time = time_ms.map_or(f64::INFINITY, |time| time.max(f64::MIN_POSITIVE));
        self.proposed.insert(point.clone());
        let place = self.timed.partition_point(|(_, other)| *other <= time);
        self.timed.insert(place, (point.clone(), time));
    }

    /// `None` when the space is used up.
    pub fn propose(&mut self) -> Option<Point> {
        let has_learned = self.timed.first().is_some_and(|(_, time)| time.is_finite());
        let guided =
            (has_learned && self.proposed.len() >= RANDOM_TRIES).then(|| self.most_promising());
        let is_open = |point: &Point| !self.proposed.contains(point) && (self.allows)(point);
        let at_random = || std::iter::from_fn(|| self.pool.pop()).find(is_open);
        let point = guided.flatten().or_else(at_random)?;
        self.proposed.insert(point.clone());
        Some(point)
    }

    fn most_promising(&mut self) -> Option<Point> {
        let stride = (self.timed.len() / MOST_EXAMPLES).max(1);
        let (fast, slow) = self.timed.split_at(self.timed.len().min(MOST_EXAMPLES));
        let example = |(point, time): &(Point, f64)| Example {
            features: self.features_of(point),
            score: (fast[0].1 / time) as f32,
        };
        let examples: Vec<_> = fast
            .iter()
            .chain(slow.iter().step_by(stride))
            .map(example)
            .collect();
        let forest = Forest::grow(&examples, &mut self.random);

        let mut candidates = Vec::new();
        for _ in 0..RANDOM_CANDIDATES.min(self.pool.len()) {
            candidates.push(self.pool[self.random.usize(..self.pool.len())].clone());
        }
        for (point, _) in fast.iter().take(FASTEST_FEW) {
            for (axis, values) in self.features.iter().enumerate() {
                for value in self
                    .random
                    .choose_multiple(0..values.len(), RANDOM_CANDIDATES / 8)
                {
                    let mut neighbour = point.clone();
                    neighbour[axis] = value;
                    candidates.push(neighbour);
                }
            }
        }
        candidates.retain(|point| !self.proposed.contains(point));

        // Some choices trust the model, and others go where its trees disagree.
        let daring = 2.0 * self.random.f32();
        let promise = |point: Point| {
            let (mean, deviation) = forest.guess(&self.features_of(&point));
            (mean + daring * deviation, point)
        };
        let mut ranked: Vec<_> = candidates.into_iter().map(promise).collect();
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        ranked.into_iter().map(|(_, point)| point).find(self.allows)
    }

    fn features_of(&self, point: &Point) -> Vec<f32> {
        let of_axes = self
            .features
            .iter()
            .zip(point)
            .map(|(values, &value)| &values[value]);
        of_axes.flatten().copied().collect()
    }
}

/// A value's rank among its axis's values. A size also tells how far it is from a power of two, as
/// hardware favours those: 128 is more like 64 than like 112.
fn features(values: &[String]) -> Vec<Vec<f32>> {
    let numbers: Option<Vec<f64>> = values
        .iter()
        .map(|it| Value::of_text(it).real().ok())
        .collect();
    let numbers = numbers.unwrap_or_else(|| (0..values.len()).map(|place| place as f64).collect());
    let mut sorted = numbers.clone();
    sorted.sort_by(f64::total_cmp);
    let oddness = |number: f64| {
        let whole = (number as u64).max(1);
        (whole >> whole.trailing_zeros()).ilog2() as f32
    };
    let has_odd_sizes = values.len() > 2 && numbers.iter().any(|&number| oddness(number) > 0.0);
    let of_number = |&number: &f64| {
        let rank = sorted.partition_point(|&other| other < number) as f32;
        [rank]
            .into_iter()
            .chain(has_odd_sizes.then(|| oddness(number)))
            .collect()
    };
    numbers.iter().map(of_number).collect()
}

/// Searches a space whose times are all known, as a sweep with the most builds ahead would. Gives
/// the time of each try.
pub(crate) fn replay(
    rows: &[(Vec<String>, Option<f64>)],
    tries: usize,
    seed: u64,
) -> Vec<Option<f64>> {
    let mut axes = vec![Vec::<String>::new(); rows.first().map_or(0, |(values, _)| values.len())];
    let mut point_of = |values: &Vec<String>| -> Point {
        let place = |(axis, value): (&mut Vec<String>, &String)| {
            axis.extend((!axis.contains(value)).then(|| value.clone()));
            axis.iter().position(|other| other == value).unwrap_or(0)
        };
        axes.iter_mut().zip(values).map(place).collect()
    };
    let points: Vec<Point> = rows.iter().map(|(values, _)| point_of(values)).collect();
    let times: std::collections::HashMap<Point, Option<f64>> = points
        .iter()
        .cloned()
        .zip(rows.iter().map(|(_, time)| *time))
        .collect();
    let allows = |point: &Point| times.contains_key(point);
    let mut search = Search::new(axes.iter().map(Vec::as_slice), points, &allows, seed);
    let mut tried = Vec::new();
    while tried.len() < tries
        && let Some(point) = search.propose()
    {
        tried.push(point);
        if let Some(done) = tried.len().checked_sub(MOST_AHEAD) {
            search.learn(&tried[done], times[&tried[done]]);
        }
    }
    tried.iter().map(|point| times[point]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A bowl around (11, 4, 7), where a quarter of the combinations fail.
    fn bowl(side: i32) -> Vec<(Vec<String>, Option<f64>)> {
        let row = |number: i32| {
            let [x, y, z] = [number % side, number / side % side, number / side / side];
            let time = 1 + (x - 11).abs() + 2 * (y - 4).abs() + (z - 7).abs();
            (
                [x, y, z].map(|it| it.to_string()).to_vec(),
                (x % 4 != 0).then_some(time.into()),
            )
        };
        (0..side.pow(3)).map(row).collect()
    }

    #[test]
    fn a_few_tries_come_near_the_bottom_of_a_bowl() {
        // 7 of the 4,096 take at most 2, so 70 random tries would meet one in 11% of searches.
        let comes_near = |&seed: &u64| {
            replay(&bowl(16), 70, seed)
                .into_iter()
                .flatten()
                .any(|it| it <= 2.0)
        };
        assert!((0..5).filter(comes_near).count() >= 4);
    }

    #[test]
    fn a_small_space_is_tried_whole_and_once() {
        assert_eq!(replay(&bowl(3), 100, 0).len(), 27);
    }
}
