//! Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), which guess a combination's score
//! from those that were timed. Trees suit kernels, whose speed changes in steps.

use fastrand::Rng;

const TREES: usize = 24;

/// A combination that was timed. A higher score is better.
pub(super) struct Example {
    pub features: Vec<f32>,
    pub score: f32,
}

pub(super) struct Forest(Vec<Tree>);

enum Tree {
    Leaf(f32),
    Fork {
        feature: usize,
        threshold: f32,
        /// The tree for values up to the threshold, and that for the rest.
        sides: Box<[Tree; 2]>,
    },
}

impl Forest {
    /// There must be an example.
    pub fn grow(examples: &[Example], random: &mut Rng) -> Forest {
        let all = Vec::from_iter(examples);
        Forest((0..TREES).map(|_| Tree::grow(&all, random)).collect())
    }

    /// The mean of the trees' guesses, and their standard deviation.
    pub fn guess(&self, features: &[f32]) -> (f32, f32) {
        let (mut sum, mut squares) = (0.0, 0.0);
        for tree in &self.0 {
            let guess = tree.guess(features);
            sum += guess;
            squares += guess * guess;
        }
        let mean = sum / TREES as f32;
        (mean, (squares / TREES as f32 - mean * mean).max(0.0).sqrt())
    }
}

impl Tree {
    fn grow(examples: &[&Example], random: &mut Rng) -> Tree {
        let features = 0..examples[0].features.len();
        let cuts = features.filter_map(|feature| random_cut(examples, feature, random));
        let Some((feature, threshold, _)) = cuts.max_by(|one, other| one.2.total_cmp(&other.2))
        else {
            let sum: f32 = examples.iter().map(|example| example.score).sum();
            return Tree::Leaf(sum / examples.len() as f32);
        };
        let (low, high): (Vec<&Example>, Vec<&Example>) =
            (examples.iter()).partition(|example| example.features[feature] <= threshold);
        Tree::Fork {
            feature,
            threshold,
            sides: Box::new([Tree::grow(&low, random), Tree::grow(&high, random)]),
        }
    }

    fn guess(&self, features: &[f32]) -> f32 {
        let mut tree = self;
        loop {
            match tree {
                Tree::Leaf(score) => return *score,
                Tree::Fork {
                    feature,
                    threshold,
                    sides,
                } => tree = &sides[usize::from(features[*feature] > *threshold)],
            }
        }
    }
}

/// The feature, a threshold in its range, and how much of the scores' variance that explains.
/// `None` if the feature has one value.
fn random_cut(
    examples: &[&Example],
    feature: usize,
    random: &mut Rng,
) -> Option<(usize, f32, f32)> {
    let values = || examples.iter().map(|example| example.features[feature]);
    let (least, most) = (values().reduce(f32::min)?, values().reduce(f32::max)?);
    let threshold = least + random.f32() * (most - least);
    if threshold >= most {
        return None;
    }
    let (mut counts, mut sums) = ([0.0f32; 2], [0.0f32; 2]);
    for example in examples {
        let side = usize::from(example.features[feature] > threshold);
        counts[side] += 1.0;
        sums[side] += example.score;
    }
    let gap = sums[0] / counts[0] - sums[1] / counts[1];
    Some((feature, threshold, gap * gap * counts[0] * counts[1]))
}
