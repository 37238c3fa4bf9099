//! Every combination of a sweep's values that meets its conditions.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::expression::{Expression, Value};
use super::range::{Axis, MOST_BUILDS};

/// A search looks at no more than this many combinations at once.
const MOST_IN_POOL: usize = 30_000;
/// These bound the values that are tried against the conditions, for a search and for a whole sweep.
const MOST_STEPS: [usize; 2] = [1_000_000, 20_000_000];

/// For each axis, the index of its value.
pub(crate) type Point = Vec<usize>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A scalar argument.
    Argument,
    /// A macro that changes the problem, as an argument does.
    Problem,
    Macro,
    Options,
    Target,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Combination {
    /// Names and values.
    pub defines: Vec<(String, String)>,
    /// The names and values that make the problem: scalar arguments, and `--problem` macros.
    pub arguments: Vec<(String, String)>,
    /// The set of build options, as the user wrote it.
    pub options: String,
    /// It is empty for the default.
    pub target: String,
}

/// Gives a name's value in a combination, which may still lack its later axes.
pub(super) type Resolver<'a> = &'a dyn Fn(&Combination, &str) -> Result<Value, String>;

pub(super) struct Space {
    /// The first changes slowest.
    pub axes: Vec<(Role, Axis)>,
    /// Each with the index of the last axis that it needs.
    conditions: Vec<(usize, Expression)>,
}

/// The combinations that one run is to work on.
pub(crate) struct Selection {
    /// They are in order.
    pub points: Vec<Point>,
    /// The first of the whole space, which is the same for every shard.
    pub(super) first: Option<Point>,
    /// Those of the whole space. `None` if it is too large to count, and `points` is a sample.
    pub total: Option<usize>,
    pub(super) shard: Option<(usize, usize)>,
}

struct Walk<'a> {
    space: &'a Space,
    resolver: Resolver<'a>,
    steps_left: usize,
    found: Vec<Point>,
}

impl Space {
    pub fn new(axes: Vec<(Role, Axis)>, conditions: Vec<Expression>) -> Space {
        let place = |name: &str| axes.iter().position(|(_, axis)| axis.name == name);
        // A name that is not swept may stand for any that are.
        let last_needed = |condition: &Expression| {
            let places = condition
                .names()
                .into_iter()
                .map(|name| place(name).unwrap_or(axes.len() - 1));
            places.max().unwrap_or(0)
        };
        let conditions = conditions
            .into_iter()
            .map(|it| (last_needed(&it), it))
            .collect();
        Space { axes, conditions }
    }

    /// It takes the start of a point too.
    pub fn combination(&self, point: &[usize]) -> Combination {
        let mut combination = Combination::default();
        for ((role, axis), &index) in self.axes.iter().zip(point) {
            let pair = || (axis.name.clone(), axis.values[index].clone());
            combination
                .defines
                .extend(matches!(role, Role::Macro | Role::Problem).then(pair));
            match role {
                Role::Argument | Role::Problem => combination.arguments.push(pair()),
                Role::Options => combination.options = pair().1,
                Role::Target => combination.target = pair().1,
                Role::Macro => {}
            }
        }
        combination
    }

    pub fn point_of(&self, combination: &Combination) -> Option<Point> {
        let index = |(role, axis): &(Role, Axis)| {
            let value = match role {
                Role::Options => &combination.options,
                Role::Target => &combination.target,
                _ => combination.value(&axis.name)?,
            };
            axis.values.iter().position(|other| other == value)
        };
        let point: Point = self.axes.iter().map(index).collect::<Option<_>>()?;
        (self.combination(&point) == *combination).then_some(point)
    }

    pub fn allows(&self, point: &Point, resolver: Resolver) -> bool {
        (1..=point.len())
            .all(|length| self.meets_new_conditions(&point[..length], resolver) == Ok(true))
    }

    /// `seed` is that of a search, which makes do with a sample of a large space.
    pub fn select(
        &self,
        resolver: Resolver,
        shard: Option<(usize, usize)>,
        seed: Option<u64>,
    ) -> Result<Selection, String> {
        let most = if seed.is_some() {
            MOST_IN_POOL
        } else {
            MOST_BUILDS
        };
        let steps = MOST_STEPS[usize::from(seed.is_none())];
        let mut walk = Walk {
            space: self,
            resolver,
            steps_left: steps,
            found: Vec::new(),
        };
        walk.descend(&mut Vec::new(), most + 1, None)?;
        let is_whole = walk.found.len() <= most && walk.steps_left > 0;
        let first = walk.found.first().cloned();
        if !is_whole {
            let mut random = Rng::with_seed(seed.ok_or_else(|| self.too_large())?);
            (walk.steps_left, walk.found) = (steps, Vec::new());
            while walk.steps_left > 0 && walk.found.len() < most {
                walk.descend(&mut Vec::new(), walk.found.len() + 1, Some(&mut random))?;
            }
            walk.found.sort();
            walk.found.dedup();
        }
        let total = is_whole.then_some(walk.found.len());
        let mut selection = Selection {
            points: Vec::new(),
            first,
            total,
            shard,
        };
        // Neighbours take about as long, so they are dealt out in turn.
        let (part, parts) = shard.filter(|_| is_whole).unwrap_or((1, 1));
        let dealt = walk.found.into_iter().skip(part - 1).step_by(parts);
        selection.points = dealt
            .filter(|point| is_whole || selection.may_hold(point))
            .collect();
        Ok(selection)
    }

    /// Whether the conditions hold that the last value of this start of a point decides.
    fn meets_new_conditions(&self, start: &[usize], resolver: Resolver) -> Result<bool, String> {
        let mut combination = None;
        for (_, condition) in self
            .conditions
            .iter()
            .filter(|(last, _)| last + 1 == start.len())
        {
            let combination = &*combination.get_or_insert_with(|| self.combination(start));
            if !condition
                .value(&|name| resolver(combination, name))?
                .is_true()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn too_large(&self) -> String {
        let sizes = self.axes.iter().map(|(_, axis)| axis.values.len() as u128);
        let all = sizes.fold(1u128, u128::saturating_mul);
        let kept = if self.conditions.is_empty() {
            ""
        } else {
            ", even with the conditions,"
        };
        format!(
            "{all} combinations are{kept} more than the limit of {MOST_BUILDS}; narrow a range, add \
             --where, or search with --time --tries N"
        )
    }
}

impl Walk<'_> {
    /// Finds the points that begin with `start`, until there are `enough`.
    fn descend(
        &mut self,
        start: &mut Point,
        enough: usize,
        mut random: Option<&mut Rng>,
    ) -> Result<(), String> {
        let Some((_, axis)) = self.space.axes.get(start.len()) else {
            self.found.push(start.clone());
            return Ok(());
        };
        let count = axis.values.len();
        // A sample tries one value of each axis, so that it favours no part of the space.
        let indexes = random.as_mut().map(|random| random.usize(..count));
        for index in indexes.map_or(0..count, |index| index..index + 1) {
            if self.found.len() >= enough || self.steps_left == 0 {
                break;
            }
            self.steps_left -= 1;
            start.push(index);
            if self.space.meets_new_conditions(start, self.resolver)? {
                self.descend(start, enough, random.as_deref_mut())?;
            }
            start.pop();
        }
        Ok(())
    }
}

impl Selection {
    /// Whether a point is this run's to try, if it meets the conditions.
    pub fn may_hold(&self, point: &Point) -> bool {
        match (self.total, self.shard) {
            (Some(_), _) => self.points.binary_search(point).is_ok(),
            (None, Some((part, parts))) => {
                crate::source::c::hash(point) as usize % parts == part - 1
            }
            (None, None) => true,
        }
    }
}

impl Combination {
    /// The value of an argument or a macro.
    pub fn value(&self, name: &str) -> Option<&String> {
        let mut pairs = self.arguments.iter().chain(&self.defines);
        pairs.find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// The arguments and then the macros, each once.
    pub fn values(&self) -> impl Iterator<Item = &(String, String)> {
        self.arguments.iter().chain(self.choices())
    }

    /// The macros that are tuned, which leaves out those that make the problem.
    pub fn choices(&self) -> impl Iterator<Item = &(String, String)> {
        self.defines
            .iter()
            .filter(|pair| !self.arguments.contains(pair))
    }
}
