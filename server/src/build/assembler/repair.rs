//! Expands a file that is taken out of its build.
//!
//! Each run of the preprocessor says what it lacks. The setup gains a folder, an empty header or a
//! define for that, and the preprocessor runs again.

use std::path::Path;
use std::sync::OnceLock;

use super::check;
use super::invocation::{Invocation, Workplace, can_stand_in_for};
use super::messages::{Undefined, undefined};
use super::preprocess::{self, Attempt};
use super::setup::Setup;
use super::variants;
use crate::asm::reader::{self, Format};
use crate::build::message::Message;
use crate::build::request::Failure;
use crate::config::Dialect;
use crate::project::{Includer, Project, conventions, folder_of_header};

/// A run finds only one missing header, but is quick, as it stops there.
const MOST_HEADERS: usize = 48;
/// A run that lacks defines names all of them, though a guess may lead to more.
const MOST_ROUNDS_OF_GUESSES: usize = 6;
const MOST_VARIANTS: usize = 6;
const MOST_INCLUDERS: usize = 2;

pub(super) struct Repaired {
    pub attempt: Attempt,
    pub setup: Setup,
    pub format: Format,
}

pub(super) struct Repairer<'a> {
    workplace: &'a Workplace<'a>,
    /// Most files lack nothing, and their project is never walked.
    project: OnceLock<Project>,
}

impl<'a> Repairer<'a> {
    pub fn new(workplace: &'a Workplace<'a>) -> Repairer<'a> {
        Repairer {
            workplace,
            project: OnceLock::new(),
        }
    }

    /// A file that other files include is read alone if that works, and else as they read it.
    pub fn expand(&self, format: Format, includers: &[Includer]) -> Result<Repaired, Failure> {
        let mut best = self.with_own_isa(format, None)?;
        for includer in includers.iter().take(MOST_INCLUDERS) {
            if best.troubles() == (0, 0, 0) {
                break;
            }
            let format = Format {
                has_c_preprocessor: format.is_gas(),
                ..format
            };
            let within = self.with_own_isa(format, Some(includer))?;
            if within.attempt.has_code() >= best.attempt.has_code()
                && within.troubles() < best.troubles()
            {
                best = within;
            }
        }
        match best.format.has_c_preprocessor && best.setup.has_gaps() {
            true => self.with_variant(best),
            false => Ok(best),
        }
    }

    /// Gives the assembler's messages. A name that the project's build defines is no error, so it
    /// gets a guess.
    pub fn assemble(&self, format: Format, setup: &Setup) -> Result<Vec<Message>, Failure> {
        let settings = self.workplace.program.settings();
        let mut setup = Setup {
            constants: Vec::new(),
            ..setup.clone()
        };
        let messages = check::run(&Invocation::new(self.workplace, format, &setup)?)?;
        let count = setup.guesses.len();
        for undefined in messages.iter().filter_map(undefined) {
            if let Undefined::Symbol(name) = undefined
                && conventions::is_defined_by_build(name, &self.project().root)
            {
                setup.add_guess(format!("{name}={}", conventions::guess(name)), settings);
            }
        }
        match setup.guesses.len() > count {
            true => check::run(&Invocation::new(self.workplace, format, &setup)?),
            false => Ok(messages),
        }
    }

    fn path(&self) -> &Path {
        &self.workplace.program.recipe.path
    }

    fn project(&self) -> &Project {
        let workspace = self.workplace.program.settings().workspace.as_deref();
        self.project
            .get_or_init(|| Project::around(self.path(), workspace))
    }

    /// A file that is all macro calls shows its ISA only once it is expanded.
    fn with_own_isa(
        &self,
        format: Format,
        includer: Option<&Includer>,
    ) -> Result<Repaired, Failure> {
        let repaired = self.repair(format, includer)?;
        let source = self
            .workplace
            .source(format, self.workplace.program.settings());
        let program = repaired.attempt.program.as_ref();
        match program.map(|it| reader::detect_after_expansion(&source, it)) {
            Some(Ok(Some(other))) => self.repair(
                Format {
                    has_c_preprocessor: format.has_c_preprocessor,
                    ..other
                },
                includer,
            ),
            _ => Ok(repaired),
        }
    }

    fn repair(&self, format: Format, includer: Option<&Includer>) -> Result<Repaired, Failure> {
        let mut setup = Setup {
            includer: includer.cloned(),
            ..Setup::default()
        };
        let settings = self.workplace.program.settings();
        // A compile database tells all that the build gives.
        if settings.command.is_none() {
            setup.add_facts(conventions::facts(format), settings);
            if let Some(prelude) =
                conventions::prelude(self.path()).filter(|_| format.has_c_preprocessor)
            {
                setup.add_facts(prelude.defines, settings);
                setup.prelude = Some(prelude.path);
            }
        }
        let (mut headers, mut rounds) = (0, 0);
        loop {
            let attempt = self.attempt(format, &setup)?;
            if headers < MOST_HEADERS && self.supply_header(&attempt, format, &mut setup) {
                headers += 1;
            } else if rounds < MOST_ROUNDS_OF_GUESSES
                && self.supply_defines(&attempt, format, &mut setup)?
            {
                rounds += 1;
            } else {
                return Ok(Repaired {
                    attempt,
                    setup,
                    format,
                });
            }
        }
    }

    fn attempt(&self, format: Format, setup: &Setup) -> Result<Attempt, Failure> {
        preprocess::run(&Invocation::new(self.workplace, format, setup)?)
    }

    /// Says whether the setup has changed.
    fn supply_header(&self, attempt: &Attempt, format: Format, setup: &mut Setup) -> bool {
        let settings = self.workplace.program.settings();
        let before = setup.clone();
        for (name, stops_tool) in attempt.missing_headers() {
            let folder = folder_of_header(self.project(), name.as_ref(), self.path(), format.isa());
            // A header may ask for the next one of its own name, which the build would generate.
            if let Some(folder) = folder.filter(|it| !before.folders.contains(it)) {
                // A header above the file ranks before one of the same name in any other folder.
                let above = self.path().ancestors().skip(1);
                let above = above.take_while(|it| it.starts_with(&self.project().root));
                for folder in above.map(Path::to_owned).chain([folder]) {
                    if !setup.folders.contains(&folder) {
                        setup.folders.push(folder);
                    }
                }
            } else if stops_tool
                && can_stand_in_for(name)
                && !setup.missing.iter().any(|it| it == name)
            {
                setup.missing.push(name.into());
                setup.add_facts(conventions::facts_of_generated_header(format), settings);
                self.switch_features_on(format, setup);
            }
        }
        *setup != before
    }

    /// C takes an undefined name for 0, so a missing header would hide the code under `#if HAVE_SVE`.
    fn switch_features_on(&self, format: Format, setup: &mut Setup) {
        let program = self.workplace.program;
        let names = variants::names_in_conditions(&program.text);
        for name in
            names.filter(|it| format.has_c_preprocessor && conventions::is_feature_switch(it))
        {
            setup.add_guess(format!("{name}=1"), program.settings());
        }
    }

    /// Says whether the setup has changed.
    fn supply_defines(
        &self,
        attempt: &Attempt,
        format: Format,
        setup: &mut Setup,
    ) -> Result<bool, Failure> {
        let settings = self.workplace.program.settings();
        let count = setup.defines().count();
        let mut messages = attempt.messages.clone();
        if messages
            .iter()
            .filter_map(undefined)
            .any(|it| matches!(it, Undefined::Unnamed))
        {
            // Only when it assembles does nasm name the symbol, and know those of `equ`.
            let for_assembler = Setup {
                constants: Vec::new(),
                ..setup.clone()
            };
            messages = check::run(&Invocation::new(self.workplace, format, &for_assembler)?)?;
            let constants = attempt
                .constants
                .iter()
                .map(|(name, value)| format!("{name}={value}"));
            let constants = Vec::from_iter(constants.filter(|it| !setup.is_defined(it, settings)));
            setup.constants.extend(constants);
        }
        for undefined in messages
            .iter()
            .filter(|it| it.is_error())
            .filter_map(undefined)
        {
            match undefined {
                Undefined::Symbol(name) => {
                    setup.add_guess(format!("{name}={}", conventions::guess(name)), settings)
                }
                Undefined::Function(name) => setup.add_guess(format!("{name}(...)=1"), settings),
                Undefined::SymbolPrefix(name) => {
                    let prefix = conventions::symbol_prefix(&self.project().root);
                    setup.add_facts(&[&format!("{name}={prefix}")], settings);
                }
                Undefined::Unnamed => {}
            }
        }
        Ok(setup.defines().count() > count)
    }

    /// Tries the defines that would give the macros left in the code a meaning, and keeps each that
    /// leaves fewer.
    fn with_variant(&self, mut best: Repaired) -> Result<Repaired, Failure> {
        let program = self.workplace.program;
        let mut tried = Vec::new();
        while tried.len() < MOST_VARIANTS {
            let unread = best.attempt.unrecognised();
            let macros: Vec<&str> = unread.iter().flat_map(|it| variants::words(it)).collect();
            let mut switches = (program.texts().take_while(|_| !macros.is_empty()))
                .flat_map(|it| variants::switches_of(&macros, it));
            let is_new = |name: &&str| {
                !tried.contains(name) && !best.setup.is_defined(name, program.settings())
            };
            let Some(switch) = switches.find(is_new) else {
                break;
            };
            tried.push(switch);
            let mut setup = best.setup.clone();
            setup.guesses.push(switch.into());
            let attempt = self.attempt(best.format, &setup)?;
            let variant = Repaired {
                attempt,
                setup,
                format: best.format,
            };
            if variant.attempt.has_code() && variant.troubles() < best.troubles() {
                best = variant;
            }
        }
        Ok(best)
    }
}

impl Repaired {
    /// Counts what is wrong, the gravest kind first, so that two results can be compared.
    fn troubles(&self) -> (usize, usize, usize) {
        let errors = self
            .attempt
            .messages
            .iter()
            .filter(|it| it.is_error())
            .count();
        // A guess for a name of NASM's is often for a macro that the includer would define.
        let guesses = if self.format.dialect == Dialect::Nasm {
            self.setup.guesses.len()
        } else {
            0
        };
        (errors, self.attempt.unrecognised().len(), guesses)
    }
}
