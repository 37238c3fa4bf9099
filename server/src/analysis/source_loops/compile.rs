//! The job that compiles a file and maps its loops, and what it does for a file without a build.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use super::mapping::{Mapper, Mapping};
use super::outline::{self, Outline};
use super::twins::Twins;
use super::{assembly_alone, edits, inline_assembly};
use crate::analysis::{NativeBuild, Repair};
use crate::asm::{self, Isa, Syntax};
use crate::build::native::{Aids, Flags, MachineCode, NativeCompiler, Session, Variant};
use crate::build::{Built, Failure, Message, Outcome, Program, Request};
use crate::cpu::{self, Core};
use crate::project::{NativeLanguage, Project, modules_used_by};
use crate::source::Text;
use crate::source::c::Source;
use crate::toolchain::{Cancel, Run, RunError};

/// A mapped statement takes about this many bytes, with its text and its locations.
const BYTES_PER_STATEMENT: usize = 160;

type Attempt = Result<MachineCode, Vec<Message>>;

#[derive(Clone)]
pub(super) struct Order {
    pub request: Request,
    pub language: NativeLanguage,
    pub compiler: NativeCompiler,
    pub core: Arc<Core>,
    /// While a file that did compile is being edited, its older figures tell more than those of its
    /// `asm` statements alone, or of another ISA.
    pub takes_stand_ins: bool,
}

pub(crate) struct Compiled {
    pub(super) mapping: Mapping,
    pub(super) build: Arc<NativeBuild>,
    pub(super) twins: Twins,
    pub(super) aids: Aids,
}

impl Order {
    pub fn compile(&self, cancel: &Cancel) -> Option<Built<Compiled>> {
        self.request.run(cancel, |program, run| {
            let outcome = self.compile_in(program, run);
            let other = self
                .for_isa_of_code(program)
                .filter(|_| !has_loops(&outcome));
            let other = other.map(|it| it.compile_in(program, run));
            other.filter(has_loops).unwrap_or(outcome)
        })
    }

    pub fn for_isa(&self, isa: Isa) -> Option<Order> {
        Some(Order {
            compiler: NativeCompiler::choose(&self.request.input.recipe, isa).ok()?,
            core: cpu::default_for(isa),
            ..self.clone()
        })
    }

    /// Gives the order for the other ISA, if the text or the flags have words of that one.
    fn for_isa_of_code(&self, program: &Program) -> Option<Order> {
        static WORDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [
                r#"arm_(?:neon|sve)\.h|\b(?:u?int|float)[0-9]+x[0-9]+_t\b|__aarch64__|::aarch64|"[vz][0-9]+"|^-march=armv|^-mcpu="#,
                r#"(?:mm|x86)intrin\.h|\b__m(?:128|256|512)|__x86_64__|::x86|"[xyz]mm[0-9]+"|^-mavx|^-msse"#,
            ]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let (isa, words) = match self.core.isa {
            Isa::X86 => (Isa::Aarch64, &WORDS[0]),
            _ => (Isa::X86, &WORDS[1]),
        };
        let flags = program.settings().flags.iter().map(String::as_str);
        let is_named = flags
            .chain([program.text.as_str()])
            .any(|it| words.is_match(it));
        (self.takes_stand_ins && is_named).then(|| self.for_isa(isa))?
    }

    /// A header is compiled through its includer, and alone if that gives none of its loops.
    fn compile_in(&self, program: &Program, run: &Run) -> Result<Outcome<Compiled>, Failure> {
        let from = |includer| {
            let mut session = Session::new(&self.compiler, program, run)?;
            session.aids.includer = includer;
            self.compile_with(session, program)
        };
        let included = program.recipe.includer.clone().map(|it| from(Some(it)));
        included.filter(has_loops).unwrap_or_else(|| from(None))
    }

    fn compile_with(
        &self,
        mut session: Session,
        program: &Program,
    ) -> Result<Outcome<Compiled>, Failure> {
        let mut text = self.prepared(&program.text);
        let mut repairs = Vec::new();
        let code = match self.compile_with_repairs(&mut session, &text, &mut repairs)? {
            Ok(code) => code,
            Err(errors) => match self.compile_assembly_alone(&session, &text)? {
                None => return Ok(Outcome::of_messages(errors)),
                Some((alone, code)) => {
                    repairs.retain(|it| matches!(it, Repair::FoundHeaders));
                    repairs.push(Repair::AssemblyAlone(errors[0].text.clone()));
                    text = alone;
                    code
                }
            },
        };
        let outline = self.outline(&text);
        let twins = match repairs.last() {
            Some(Repair::AssemblyAlone(_)) => Twins::default(),
            _ => self.twins(&session, &text, &[])?,
        };
        let assembly_lines = match code.is_inline_assembly.iter().any(|&it| it) {
            false => FxHashMap::default(),
            true if self.language.is_c() => {
                inline_assembly::lines(&code, &session.expand_macros(&text)?)
            }
            true => inline_assembly::lines(&code, &text),
        };
        let build = NativeBuild {
            family: self.compiler.family,
            compiler: code.compiler.clone(),
            isa: self.compiler.isa,
            flags: session.flags.clone(),
            includer: session.aids.includer.clone(),
            command: program.settings().command.clone(),
            repairs,
        };
        let mapper = Mapper {
            outline: &outline,
            twins: &twins,
            assembly_lines: &assembly_lines,
            language: self.language,
        };
        let mapping = mapper.map(code);
        Ok(Outcome {
            bytes: mapping.program.statements.len() * BYTES_PER_STATEMENT,
            messages: Vec::new(),
            product: Some(Compiled {
                build: Arc::new(build),
                aids: session.aids,
                mapping,
                twins,
            }),
        })
    }

    /// Gives the text that is compiled for one that the user wrote.
    pub fn prepared(&self, text: &Text) -> Text {
        match self.language.is_c() {
            true => edits::keeping_unused_functions(&Source::new(text.clone())),
            false => text.clone(),
        }
    }

    pub fn outline(&self, text: &Text) -> Outline {
        outline::of(self.language, &self.request.input.recipe.path, text)
    }

    /// Code that compiles only when it is vectorised has no twins, and so no elements.
    pub fn twins(
        &self,
        session: &Session,
        text: &Text,
        more_flags: &[String],
    ) -> Result<Twins, RunError> {
        let plain = self
            .language
            .is_c()
            .then(|| edits::without_loop_pragmas(text, self.compiler.family));
        let scalar = session.compile(Variant {
            text: plain.as_ref().unwrap_or(text),
            more_flags,
            is_scalar: true,
        })?;
        Ok(scalar.map_or_else(
            |_| Twins::default(),
            |it| Twins::of(&it, &self.outline(text)),
        ))
    }

    /// The errors are those from before any header was replaced, as they name the cause.
    fn compile_with_repairs(
        &self,
        session: &mut Session,
        text: &Text,
        repairs: &mut Vec<Repair>,
    ) -> Result<Attempt, RunError> {
        let lacks_header = |attempt: &Attempt| {
            let mut errors = attempt.as_ref().err().into_iter().flatten();
            self.language.is_c() && errors.any(|it| it.missing_file().is_some())
        };
        let mut attempt = session.compile(Variant::plain(text))?;
        let recipe = &self.request.input.recipe;
        let project = || Project::around(&recipe.path, recipe.settings.workspace.as_deref());
        if attempt
            .as_ref()
            .is_err_and(|it| it.iter().any(lacks_module))
        {
            session.aids.modules = modules_used_by(text, &project());
            let errors = session.compile_modules()?;
            if !errors.is_empty() {
                return Ok(Err(errors));
            }
            attempt = session.compile(Variant::plain(text))?;
            repairs.push(Repair::CompiledModules);
        }
        if lacks_header(&attempt) {
            session.aids.last_folders = project().header_folders();
            attempt = session.compile(Variant::plain(text))?;
            repairs.push(Repair::FoundHeaders);
        }
        let mut cause = None;
        if lacks_header(&attempt) {
            repairs.push(Repair::EmptyHeaders(session.replace_missing_headers(text)?));
            cause = std::mem::replace(&mut attempt, session.compile(Variant::plain(text))?).err();
        }
        let lacks_extension = attempt
            .as_ref()
            .is_err_and(|it| it.iter().any(needs_extension));
        if lacks_extension && session.flags.processor().is_none() {
            for flag in self.processor_flags() {
                let flags = [flag];
                if let Ok(code) = session.compile(Variant::with_flags(text, &flags))? {
                    session.flags.words.extend(flags);
                    repairs.push(Repair::Processor);
                    return Ok(Ok(code));
                }
            }
        }
        Ok(attempt.map_err(|errors| cause.unwrap_or(errors)))
    }

    fn compile_assembly_alone(
        &self,
        session: &Session,
        text: &Text,
    ) -> Result<Option<(Text, MachineCode)>, RunError> {
        let may_have_some = text.contains("asm") || text.contains("ASM");
        let is_alone = session.aids.includer.is_none();
        if !(self.takes_stand_ins && self.language.is_c() && may_have_some && is_alone) {
            return Ok(None);
        }
        let Some(alone) = assembly_alone::program(&session.expand_macros(text)?) else {
            return Ok(None);
        };
        // The registers of an extension can be named as clobbered only where it is turned on.
        let widest = (self.compiler.isa == Isa::X86).then(|| "-mavx512f".to_owned());
        let code = session
            .compile(Variant::with_flags(&alone, widest.as_slice()))?
            .ok();
        let has_loop = |code: &MachineCode| !asm::loops::innermost(&code.program).is_empty();
        Ok(code.filter(has_loop).map(|code| (alone, code)))
    }

    /// Gives the flags that compile for the modelled core, the best first. An older compiler does
    /// not know a new core, but it knows the level of the ISA that the core has.
    pub fn processor_flags(&self) -> Vec<String> {
        let core = &self.core;
        let runs = |text| asm::parse(text, Syntax::Intel).is_ok_and(|it| core.cost(&it).is_ok());
        let level = match core.isa {
            Isa::Aarch64 | Isa::Amdgpu => None,
            Isa::X86 if runs("vpaddb zmm0, zmm1, zmm2") => Some("x86-64-v4"),
            Isa::X86 if runs("vpaddb ymm0, ymm1, ymm2") => Some("x86-64-v3"),
            Isa::X86 => Some("x86-64-v2"),
        };
        let names = [core.name].into_iter().chain(level);
        names
            .map(|name| Flags::for_processor(core.isa, name))
            .collect()
    }
}

fn has_loops(outcome: &Result<Outcome<Compiled>, Failure>) -> bool {
    let product = outcome.as_ref().ok().and_then(|it| it.product.as_ref());
    product.is_some_and(|it| !it.mapping.groups.is_empty())
}

/// gfortran cannot find the `.mod` file of a module, or another version wrote it.
fn lacks_module(error: &Message) -> bool {
    error.text.to_lowercase().contains("module file")
}

/// These are the words of gcc and clang for an intrinsic or a register that the target lacks.
fn needs_extension(error: &Message) -> bool {
    let words = [
        "target specific option mismatch",
        "target feature",
        "cannot be clobbered",
        "not enabled",
    ];
    words.iter().any(|it| error.text.contains(it))
}
