//! A description applied to a file: its space of combinations, and what names mean in each of them.

use std::cell::OnceCell;
use std::sync::OnceLock;

use super::axes::{REGISTER_CAP, named_axes};
use super::code::{Code, Declarations, Lookup};
use super::comment;
use super::description::Description;
use super::expression::{Expression, Value};
use super::launch::LaunchRecipe;
use super::range::Axis;
use super::space::{Combination, Point, Role, Selection, Space};
use crate::analysis::Snapshot;
use crate::build::driver::PlatformInfo;
use crate::measure::kernels::{Device, Refusal};
use crate::source::c::hash;

/// It stops arguments that are defined by each other.
const MOST_DEPTH: usize = 4;

pub(crate) struct Plan {
    /// With what the file's comments add.
    pub description: Description,
    pub is_timed: bool,
    pub(super) space: Space,
    pub(super) launch: LaunchRecipe,
    pub(super) code: Code,
    /// What holds whatever the swept values are.
    pub(super) declarations: Declarations,
    /// The installed OpenCL drivers, once a build's limits have needed them.
    pub(super) platforms: OnceLock<Vec<PlatformInfo>>,
    /// By set of build options. There is at least one.
    snapshots: Vec<(String, Snapshot)>,
}

impl Plan {
    /// Adds the comments by the kernel to the description. `targets` is empty for the default.
    pub fn new(
        given: Description,
        snapshots: Vec<(String, Snapshot)>,
        targets: Vec<String>,
        is_timed: bool,
    ) -> Result<Plan, String> {
        let description = comment::with_comments(given, &snapshots[0].1, is_timed)?;
        Plan::without_comments(description, snapshots, targets, is_timed)
    }

    pub fn without_comments(
        description: Description,
        snapshots: Vec<(String, Snapshot)>,
        mut targets: Vec<String>,
        is_timed: bool,
    ) -> Result<Plan, String> {
        let launch = LaunchRecipe::parse(&description)?;
        let mut axes = named_axes(&description, &launch)?;
        let named = |name: &str, values| Axis {
            name: name.into(),
            values,
        };
        let option_sets = snapshots
            .iter()
            .map(|(options, _)| options.clone())
            .collect();
        targets.extend(targets.is_empty().then(String::new));
        axes.push((Role::Options, named("", option_sets)));
        axes.push((Role::Target, named("", targets)));
        if is_timed {
            // The combinations of one problem and device then follow each other.
            let rank = |role| {
                [Role::Argument, Role::Problem, Role::Target]
                    .iter()
                    .position(|it| *it == role)
            };
            axes.sort_by_key(|(role, _)| rank(*role).unwrap_or(usize::MAX));
        }
        for (_, axis) in axes
            .iter_mut()
            .filter(|(role, _)| !is_timed && *role == Role::Argument)
        {
            // An argument changes no build, so one value is enough for the sizes.
            axis.values.truncate(1);
        }
        let conditions = description
            .conditions
            .iter()
            .map(|text| Expression::parse(text));
        let space = Space::new(axes, conditions.collect::<Result<_, _>>()?);
        let code = Code::read(&snapshots[0].1);
        let swept = space.combination(&vec![0; space.axes.len()]).defines;
        let open: Vec<String> = swept.into_iter().map(|(name, _)| name).collect();
        let declarations = Declarations::read(&code, &[], &open);
        Ok(Plan {
            description,
            is_timed,
            space,
            launch,
            code,
            declarations,
            platforms: OnceLock::new(),
            snapshots,
        })
    }

    /// `shard` is part K of N, counting from 1.
    pub fn select(&self, shard: Option<(usize, usize)>) -> Result<Selection, String> {
        let seed = self.tries().map(|_| self.seed());
        let selection = self
            .space
            .select(&|it, name| self.names(it)(name), shard, seed)?;
        if selection.first.is_none() && selection.points.is_empty() {
            return Err("no combination meets the conditions of --where".into());
        }
        Ok(selection)
    }

    /// Whether a point is one for this run to work on.
    pub fn selects(&self, selection: &Selection, point: &Point) -> bool {
        selection.may_hold(point) && self.allows(point)
    }

    pub(super) fn allows(&self, point: &Point) -> bool {
        self.space
            .allows(point, &|combination, name| self.names(combination)(name))
    }

    /// What the sizes alone rule out on a device, before anything is built.
    pub(super) fn refusal(&self, combination: &Combination, device: &Device) -> Option<Refusal> {
        let language = self.snapshots[0].1.language;
        let mut launch = self.launch.sizes(&self.names(combination), language, None);
        if let (Ok(launch), None) = (
            &mut launch,
            self.description
                .global
                .as_ref()
                .or(self.description.grid.as_ref()),
        ) {
            // What is missing is named later, with all else that is.
            launch.global.clear();
        }
        launch.and_then(|launch| device.admit(&launch)).err()
    }

    pub fn tries(&self) -> Option<usize> {
        self.description
            .tries
            .filter(|_| self.is_timed)
            .map(usize::from)
    }

    pub(super) fn seed(&self) -> u64 {
        self.description.seed.unwrap_or(0).into()
    }

    pub fn combination(&self, point: &Point) -> Combination {
        self.space.combination(point)
    }

    /// It has every name, whether or not it meets the conditions.
    pub fn first_combination(&self) -> Combination {
        self.combination(&vec![0; self.space.axes.len()])
    }

    pub fn point_of(&self, combination: &Combination) -> Option<Point> {
        self.space.point_of(combination)
    }

    pub fn snapshot(&self, options: &str) -> &Snapshot {
        let found = self.snapshots.iter().find(|(set, _)| set == options);
        &found.unwrap_or(&self.snapshots[0]).1
    }

    /// Of swept names that change neither the code nor the launch, and so are surely misspelt.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let names = self
            .first_combination()
            .defines
            .into_iter()
            .map(|(name, _)| name);
        let unused = names.filter(|name| !self.code.uses(name) && !self.is_for_launch(name));
        unused.map(|name| format!("warning: the file never mentions `{name}`, or only defines it"))
    }

    /// The combination that the file is without the sweep, for the same problem as `first`. A name
    /// that the launch or a template needs, and that the file gives no value, keeps that of `first`.
    pub(super) fn with_defaults(&self, first: &Combination) -> Combination {
        let own = Declarations::read(&self.code, &[], &[]);
        let mut defaults = first.clone();
        defaults.defines.retain(|pair @ (name, _)| {
            let is_needed = self.is_for_launch(name) && name != REGISTER_CAP
                || self.declarations.is_template_parameter(name);
            first.arguments.contains(pair) || is_needed && own.text_of(name).is_err()
        });
        defaults
    }

    /// The same launch with nothing tuned. A macro that the file has no value for keeps its first.
    pub fn untuned(self) -> Result<Plan, String> {
        let (own, first) = (
            Declarations::read(&self.code, &[], &[]),
            self.first_combination(),
        );
        let mut description = self.description;
        description.defines.retain_mut(|define| {
            let name = define
                .split('=')
                .next()
                .unwrap_or_default()
                .trim()
                .to_owned();
            let is_problem = description.problem_macros.contains(&name);
            if let Some(value) = first.value(&name).filter(|_| !is_problem) {
                *define = format!("{name}={value}");
            }
            is_problem || own.text_of(&name).is_err()
        });
        (
            description.conditions,
            description.max_registers,
            description.tries,
        ) = (Vec::new(), None, None);
        let targets = self
            .space
            .axes
            .into_iter()
            .find(|(role, _)| *role == Role::Target);
        let targets = targets.map(|(_, axis)| axis.values).unwrap_or_default();
        Plan::without_comments(description, self.snapshots, targets, self.is_timed)
    }

    /// Whether the description itself gives the name a meaning.
    pub(super) fn is_for_launch(&self, name: &str) -> bool {
        let kernel = self.description.kernel.iter();
        let mut words = kernel.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
        name == REGISTER_CAP && self.description.max_registers.is_some()
            || self.launch.mentions(name)
            || words.any(|word| word == name)
    }

    /// It changes with all that a combination's results depend on, apart from the combination. So
    /// the rows of one sweep also serve a later one with more values or more tries.
    pub fn fingerprint(&self) -> u64 {
        let Description {
            defines,
            conditions,
            tries,
            ..
        } = Description::default();
        let launch = Description {
            defines,
            conditions,
            tries,
            ..self.description.clone()
        };
        let recipe = self.snapshots[0].1.recipe().key();
        hash(&(
            format!("{launch:?}"),
            self.launch.stamps(),
            self.code.fingerprint(),
            recipe,
            self.is_timed,
        ))
    }

    /// The values of names in one combination: arguments, swept names, and the file's own.
    pub(super) fn names<'a>(
        &'a self,
        combination: &'a Combination,
    ) -> impl Fn(&str) -> Result<Value, String> {
        let specific = OnceCell::new();
        move |name| self.value_of(name, combination, &specific, 0)
    }

    fn value_of(
        &self,
        name: &str,
        combination: &Combination,
        specific: &OnceCell<Declarations>,
        depth: usize,
    ) -> Result<Value, String> {
        let swept = |name: &str| combination.value(name).map(|value| Value::of_text(value));
        if let Some(formula) = self.launch.formula(name).filter(|_| swept(name).is_none()) {
            if depth == MOST_DEPTH {
                return Err(format!(
                    "`{name}` is defined by too many other arguments, or by itself"
                ));
            }
            return formula.value(&|name| self.value_of(name, combination, specific, depth + 1));
        }
        // Reading the code again for each combination is slow, and seldom needed.
        let read = || Declarations::read(&self.code, &combination.defines, &[]);
        match self.declarations.value_of(name, &swept) {
            Err(Lookup::Ambiguous) => specific.get_or_init(read).value_of(name, &swept),
            found => found,
        }
        .map_err(|lookup| lookup.reason(name))
    }
}
