//! How many iterations of the source one iteration of a machine loop does.
//!
//! Register widths do not tell that, and no two compilers report it alike. So the file is compiled
//! a second time with vectorising and unrolling off. A loop whose addresses move eight times as far
//! as those of its *scalar* twin does eight elements.

use std::collections::BTreeSet;

use super::arithmetic::{float_work, is_packed, vector_bytes};
use super::motion::{Motion, Mover};
use crate::asm;
use crate::asm::program::{Program, StatementId};

/// What a machine loop does, as far as that bears on its elements.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub motion: Motion,
    pub length: usize,
    pub is_vector: bool,
    /// The lanes of its widest floating-point instruction, or 0 if it has none.
    pub float_lanes: u32,
    /// What the discriminator of its closing branch says, if clang wrote that.
    pub copies: Option<u32>,
    float_operations: u32,
    vector_bytes: u32,
}

/// What the compiler says that it did to the loops around a machine loop.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// gcc counts the trips of a vector loop one by one, where LLVM counts elements.
    pub counts_trips: bool,
    /// Clang notes in its line table how often it has copied a statement.
    pub counts_copies: bool,
    pub jammed_by: Option<u32>,
    pub is_outer_loop_vectorised: bool,
}

impl Shape {
    pub fn of(program: &Program, body: &[StatementId]) -> Shape {
        let texts = || body.iter().map(|&it| program.statement_text(it));
        let parse = |&id: &StatementId| {
            asm::parse(program.statement_text(id), program.statement(id).syntax).unwrap_or_default()
        };
        let motion = Motion::of(&Vec::from_iter(body.iter().map(parse)));
        let vector_bytes = texts().filter_map(|it| vector_bytes(it, program.isa)).max();
        let work = || texts().filter_map(|it| float_work(it, program.isa));
        let closing = body.last().and_then(|&it| program.inline_stack(it).next());
        Shape {
            is_vector: texts().any(|it| is_packed(it, program.isa))
                || vector_bytes >= Some(16) && motion.widest_access >= 16,
            length: body.len(),
            copies: closing.map(|it| duplication_factor(it.discriminator)),
            float_lanes: work().map(|it| it.lanes).max().unwrap_or(0),
            float_operations: work().map(|it| it.operations()).sum(),
            vector_bytes: vector_bytes.unwrap_or(0),
            motion,
        }
    }

    /// Gives `None` unless all the twins that give an answer give the same.
    pub fn elements(&self, twins: &[&Shape], context: Context) -> Option<u32> {
        // A loop that was compiled for several strides has a twin with constant ones and one without.
        let is_alike =
            |twin: &&&Shape| twin.motion.strides.is_empty() == self.motion.strides.is_empty();
        let has_alike = twins.iter().any(|it| is_alike(&it));
        let twins = twins.iter().filter(|it| is_alike(it) || !has_alike);
        only(twins.filter_map(|twin| {
            let noted = || self.noted_copies(twin).filter(|_| context.counts_copies);
            self.elements_beside(twin, context).or_else(noted)
        }))
    }

    /// A loop around this one that was unrolled fully counts in the twin's factor too.
    fn noted_copies(&self, twin: &Shape) -> Option<u32> {
        let (own, scalar) = (self.copies?, twin.copies?);
        let count = own / scalar;
        (own.is_multiple_of(scalar) && count > 1).then_some(count)
    }

    /// Gives the factor between the floating-point operations of the two, if it fills the lanes.
    fn elements_by_arithmetic(&self, twin: &Shape) -> Option<u32> {
        let count = self.float_operations.checked_div(twin.float_operations)?;
        let is_exact = count * twin.float_operations == self.float_operations;
        (is_exact && count > 1 && count.is_multiple_of(self.float_lanes)).then_some(count)
    }

    fn elements_beside(&self, twin: &Shape, context: Context) -> Option<u32> {
        let is_vectorised = self.is_vector && !twin.is_vector;
        if context.is_outer_loop_vectorised && is_vectorised {
            return self.elements_by_arithmetic(twin);
        }
        let (own, scalar) = (&self.motion, &twin.motion);
        let has_steps = !own.steps.is_empty() && !scalar.steps.is_empty();
        let count = if !own.strides.is_empty() && !scalar.strides.is_empty() {
            ratio(&own.strides, &scalar.strides)?
        } else if has_steps && !(context.counts_trips && is_vectorised) {
            ratio(&own.steps, &scalar.steps)?
        } else if scalar.moved_bytes() > 0 && !own.has_gather && context.jammed_by.is_none() {
            let count = own.moved_bytes() / scalar.moved_bytes();
            let times = [scalar.loaded_bytes, scalar.stored_bytes].map(|it| it * count);
            (count > 0 && times == [own.loaded_bytes, own.stored_bytes]).then_some(count)?
        } else if is_vectorised && twin.float_operations > 0 && scalar.moved_bytes() == 0 {
            self.elements_by_arithmetic(twin)?
        } else {
            (self.length == twin.length && !is_vectorised).then_some(1)?
        };
        // The outer loop's last trips run in a copy of this loop that was not fused with another.
        let is_fused = own.moved_bytes() > scalar.moved_bytes().saturating_mul(count);
        Some(count * context.jammed_by.filter(|_| is_fused).unwrap_or(1))
    }

    /// Gives the elements that one vector instruction does, where they divide the loop's.
    pub fn lanes(&self, twin: &Shape, elements: u32) -> Option<u32> {
        let widest = self.motion.widest_access.min(self.vector_bytes);
        let lanes = match self.float_lanes {
            0 | 1 => widest.checked_div(twin.motion.widest_access)?,
            lanes => lanes,
        };
        (self.is_vector && lanes > 1 && elements.is_multiple_of(lanes)).then_some(lanes)
    }
}

/// LLVM packs three numbers into a discriminator, and this is the second. Each takes 1 bit if it is
/// 0, 7 bits if it is below 32, and 14 otherwise.
fn duplication_factor(discriminator: u32) -> u32 {
    let width = |bits: u32| match (bits & 1, bits & 0x40) {
        (1, _) => 1,
        (_, 0) => 7,
        _ => 14,
    };
    let bits = discriminator >> width(discriminator);
    let factor = match width(bits) {
        1 => 0,
        7 => bits >> 1 & 0x1f,
        _ => bits >> 2 & 0xfe0 | bits >> 1 & 0x1f,
    };
    factor.max(1)
}

/// Gives the one factor that makes each of `own` a multiple of one of `scalar`.
fn ratio(own: &BTreeSet<(Mover, u64)>, scalar: &BTreeSet<(Mover, u64)>) -> Option<u32> {
    let (_, first) = *own.first()?;
    let factors = (scalar.iter().filter(|it| first.is_multiple_of(it.1))).map(|it| first / it.1);
    let fits = |&factor: &u64| {
        (own.iter())
            .all(|&(mover, it)| it.is_multiple_of(factor) && scalar.contains(&(mover, it / factor)))
    };
    u32::try_from(only(factors.filter(fits))?).ok()
}

/// Gives the value that all have.
pub(super) fn only<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|it| it == first).then_some(first)
}

#[test]
fn strides_give_a_factor_only_where_one_fits_them_all() {
    let of = |own: &[u64], scalar: &[u64]| {
        let loads = |strides: &[u64]| strides.iter().map(|&it| (Mover::Load, it)).collect();
        ratio(&loads(own), &loads(scalar))
    };
    assert_eq!(of(&[32, 128], &[1, 4]), Some(32));
    assert_eq!(of(&[32], &[4, 8]), None);
    assert_eq!(of(&[16, 32], &[4]), None);
}

#[test]
fn discriminators_of_clang_give_their_factors() {
    assert_eq!(
        [0, 2, 1026, 4098, 24578].map(duplication_factor),
        [1, 1, 4, 16, 32]
    );
}
