mod disassemblers;

use super::lookup::forms;
use super::*;
use crate::asm::instruction::{Access, Kind, Role, Sum, Traits};

fn parsed(text: &str) -> Instruction {
    parse(text).unwrap_or_else(|Unknown(why)| panic!("{text}: {why}"))
}

fn sum_text(sum: &Sum) -> String {
    let terms = sum
        .terms
        .iter()
        .map(|(register, factor)| format!("{factor}*r{}", register.0));
    let symbol = (sum.symbol != 0).then(|| "symbol".to_owned());
    let product = sum
        .product
        .map(|(a, b, sign)| format!("{sign}*r{}*r{}", a.0, b.0));
    terms
        .chain(product)
        .chain(symbol)
        .chain([sum.constant.to_string()])
        .collect::<Vec<_>>()
        .join("+")
}

/// Such as `x0 @x1 <- @x1; load 8 at 1*r1+0; r1=1*r1+8`, with `@` on address registers.
fn effects(text: &str) -> String {
    let instruction = parsed(text);
    let names = |accesses: &[Access]| {
        let name = |access: &Access| {
            format!(
                "{}{}",
                if access.role == Role::Address {
                    "@"
                } else {
                    ""
                },
                access.name
            )
        };
        accesses.iter().map(name).collect::<Vec<_>>().join(" ")
    };
    let mut parts = vec![
        format!(
            "{} <- {}",
            names(&instruction.writes),
            names(&instruction.reads)
        )
        .trim()
        .to_owned(),
    ];
    for memory in &instruction.memory {
        let direction = [(memory.loads, "load "), (memory.stores, "store ")];
        let direction: String = direction
            .iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, word)| *word)
            .collect();
        parts.push(format!(
            "{direction}{} at {}",
            memory.bytes,
            memory.address.as_ref().map_or("?".into(), sum_text)
        ));
    }
    parts.extend(
        instruction
            .sums
            .iter()
            .map(|(register, sum)| format!("r{}={}", register.0, sum_text(sum))),
    );
    parts.join("; ")
}

#[test]
fn reads_writes_memory_and_sums() {
    for (text, expected) in [
        ("fmla v0.2d, v1.2d, v2.d[1]", "v0 <- v0 v1 v2"),
        ("fmadd d0, d1, d2, d3", "d0 <- d1 d2 d3"),
        ("fmov v0.d[1], x1", "v0 <- v0 x1"),
        ("xtn v0.8b, v1.8h", "v0 <- v1"),
        ("xtn2 v0.16b, v1.8h", "v0 <- v0 v1"),
        ("movk x0, #1, lsl #16", "x0 <- x0"),
        (
            "tbx v0.16b, {v31.16b-v1.16b}, v5.16b",
            "v0 <- v0 v31 v0 v1 v5",
        ),
        ("adcs x0, x1, xzr", "x0 nzcv <- x1 nzcv"),
        ("cmp w0, #3", "nzcv <- w0"),
        ("mrs x0, tpidr_el0", "x0 <-"),
        ("mrs x0, nzcv", "x0 <- nzcv"),
        ("bl f", "x30 <-"),
        ("ret", "<- x30"),
        ("fabs z0.s, p1/m, z2.s", "z0 <- z0 p1 z2"),
        ("fadd z0.s, p1/m, z0.s, z2.s", "z0 <- z0 p1 z2"),
        ("mov z0.s, p1/z, #1", "z0 <- p1"),
        ("whilelo p0.s, x1, x2", "p0 nzcv <- x1 x2"),
        (
            "ldr q0, [x1], #16",
            "q0 @x1 <- @x1; load 16 at 1*r1+0; r1=1*r1+16",
        ),
        (
            "stp x29, lr, [sp, -32]!",
            "@sp <- x29 x30 @sp; store 16 at 1*r31+-32; r31=1*r31+-32",
        ),
        (
            "ld1 {v0.s}[1], [x1], x2",
            "v0 @x1 <- v0 @x1 @x2; load 4 at 1*r1+0; r1=1*r1+1*r2+0",
        ),
        (
            "ld3 {v0.8b, v1.8b, v2.8b}, [x0]",
            "v0 v1 v2 <- @x0; load 24 at 1*r0+0",
        ),
        (
            "ld2r {v0.4s, v1.4s}, [x0]",
            "v0 v1 <- @x0; load 8 at 1*r0+0",
        ),
        (
            "ldrsh x0, [x1, w2, sxtw #1]",
            "x0 <- @x1 @w2; load 2 at 1*r1+2*r2+0",
        ),
        ("ldpsw x0, x1, [x2]", "x0 x1 <- @x2; load 8 at 1*r2+0"),
        (
            "ldr d0, [x0, #:lo12:table+8]",
            "d0 <- @x0; load 8 at 1*r0+symbol+8",
        ),
        ("ldr x0, =table", "x0 <-; load 8 at symbol+0; r0=1*r247+0"),
        ("prfm pldl1keep, [x0, #64]", "<- @x0"),
        (
            "ldaddal w0, w1, [x2]",
            "w1 <- w0 @x2; load store 4 at 1*r2+0",
        ),
        (
            "casp x0, x1, x2, x3, [x4]",
            "x0 x1 <- x0 x1 x2 x3 @x4; load store 16 at 1*r4+0",
        ),
        ("stlxr w0, x1, [x2]", "w0 <- x1 @x2; store 8 at 1*r2+0"),
        (
            "ld1h z0.s, p0/z, [x0, #3, mul vl]",
            "z0 <- @p0 @x0; load 8 at 1*r0+24*r82+0",
        ),
        (
            "st2d {z0.d, z1.d}, p0, [x0, #2, mul vl]",
            "<- z0 z1 p0 @x0; store 32 at 1*r0+32*r82+0",
        ),
        (
            "ld1d z0.d, p0/z, [x0, z1.d, lsl 3]",
            "z0 <- @p0 @x0 @z1; load 0 at ?",
        ),
        ("add x0, x1, x1, lsl #1", "x0 <- x1 x1; r0=3*r1+0"),
        ("sub x0, x0, #1, lsl #12", "x0 <- x0; r0=1*r0+-4096"),
        ("add x0, x0, #-(2 * 4 + 1 << 3)", "x0 <- x0; r0=1*r0+-16"),
        ("add x0, x1, x2, lsr #1", "x0 <- x1 x2"),
        ("sbfiz x0, x1, 3, 32", "x0 <- x1; r0=8*r1+0"),
        ("ubfiz x0, x1, 3, 4", "x0 <- x1"),
        ("msub x0, x1, x2, x3", "x0 <- x1 x2 x3; r0=1*r3+-1*r1*r2+0"),
        ("mov w0, wzr", "w0 <-; r0=0"),
        ("incw x0, all, mul #2", "x0 <- x0; r0=1*r0+8*r82+0"),
        ("incw x0, vl4", "x0 <- x0"),
    ] {
        assert_eq!(effects(text), expected, "{text}");
    }
}

#[test]
fn spellings_find_their_form() {
    for (text, key) in [
        ("LDR D1, [X1, X0, LSL #3]", "ldr d,[x,x,lsl#]"),
        ("ldr x0,[x1,-8]", "ldur x,[x,#]"),
        ("strh w0, [x1, #3]", "sturh w,[x,#]"),
        ("ldr x0, [x1, #0]", "ldr x,[x]"),
        ("ldr x0, [x0, _f@GOTPAGEOFF]", "ldr x,[x,#]"),
        ("ldr q0, 4005d0 <f(int, int)+0x10>", "ldr q,#"),
        ("add x0, x0, :lo12:.LC0", "add x,x,#"),
        ("add x0, x1, x2, lsl 2", "add x,x,x,lsl# short-shift"),
        ("add x0, x1, x2, lsl #7", "add x,x,x,lsl#"),
        ("add x0, x1, x2, lsl #0", "add x,x,x"),
        ("add x0, x1, x2, sxtw", "add x,x,w,sxtw"),
        ("add x0, x1, w2", "add x,x,w,uxtw"),
        ("movk x0, #:abs_g1_nc:f", "movk x,#"),
        ("bic x0, x0, #15", "and x,x,#"),
        ("subs xzr, x0, x1", "cmp x,x"),
        ("orr x0, xzr, x1", "mov x,x"),
        ("orr v0.16b, v1.16b, v1.16b", "mov v.16b,v.16b"),
        ("mov v0.4s, v1.4s", "mov v.16b,v.16b"),
        ("uxtw x0, w1", "mov w,w"),
        ("dup d1, v0.d[1]", "mov d,v.d[#]"),
        ("lslv x0, x1, x2", "lsl x,x,x"),
        ("mov x0, x1, lsr #3", "orr x,x,x,lsr#"),
        ("incp z0.s, p1", "incp z.s,p.s"),
        ("uxtl2 v0.8h, v1.16b", "ushll2 v.8h,v.16b,#"),
        ("cmlt v0.4s, v1.4s, v2.4s", "cmgt v.4s,v.4s,v.4s"),
        ("fcmp d0, #0.0", "fcmp d,# zero"),
        ("fmov s0, -1.5e+0", "fmov s,#"),
        ("mov w0, #','", "mov w,#"),
        ("fmul v0.4s, v1.4s, v2.4s[3]", "fmul v.4s,v.4s,v.s[#]"),
        ("sdot v0.4s, v1.16b, v2.4b[3]", "sdot v.4s,v.16b,v.4b[#]"),
        ("uaddl2.8h v0, v1, v2", "uaddl2 v.8h,v.16b,v.16b"),
        ("ld1.4s { v0, v1 }, [x0], #32", "ld1 {v.4s,v.4s},[x],#"),
        ("bne 1b", "b.cond #"),
        ("b.any .L3", "b.cond #"),
        ("cbz x0, hi", "cbz x,#"),
        ("b d0", "b #"),
        ("dmb ish", "dmb #"),
        ("lsr x0, x1, #SHIFT", "lsr x,x,#"),
    ] {
        assert_eq!(forms().row(parsed(text).form).key, key, "{text}");
    }
}

#[test]
fn branches_and_traits() {
    let kinds = ["b 1f", "ret", "tbnz w0, #3, 1b", "blr x1", "nop"].map(|text| parsed(text).kind);
    assert_eq!(
        kinds,
        [
            Kind::Jump,
            Kind::Jump,
            Kind::ConditionalBranch,
            Kind::Call,
            Kind::Plain
        ]
    );
    assert_eq!(parsed("eor x0, x1, x1").traits, Traits::SAME);
    let indexed = Traits::BASED | Traits::INDEXED | Traits::SCALED;
    assert_eq!(parsed("ldr x0, [x1, x2, lsl #3]").traits, indexed);
}

#[test]
fn wrong_text_says_what_is_wrong() {
    for (text, reason) in [
        ("fmlaa v0.4s, v1.4s, v2.4s", "the nearest is `fmla`"),
        ("b.xx 1b", "`b.xx` is no AArch64 instruction"),
        (
            "fmla v0.4s, v1.4s",
            "the nearest form is `fmla v.4s,v.4s,v.4s`",
        ),
        ("clz x0, x1, lsl #0", "is no AArch64 instruction"),
        ("add x0, x1,", "an operand is missing"),
        ("add x0, w1, w2", "`add x,w,w` is no AArch64 instruction"),
        ("add x0, x1 x2", "a comma is missing before `x2`"),
        ("add x0, x1, count", "write `#count`"),
        ("add x0, x1, x32", "`x32` is no register"),
        (
            "add x0, x1, #(1",
            "`#(1` is no register, address or constant",
        ),
        ("ldr x0, [x1", "a `]` is missing"),
        ("ldr x0, x1", "`ldr x,x` is no AArch64 instruction"),
        ("ldr x0, [w1]", "64-bit register"),
        ("ld1 {v0.4s}, [x0, #16]", "is no AArch64 instruction"),
        ("ld2 {v0.4s, v2.4s}, [x0]", "consecutive"),
        ("mov w0, v0.s[4]", "0 to 3"),
        ("fcmp d0, #1.0", "is no AArch64 instruction"),
        (
            "fadd z0.s, p0/m, z1.s, z2.s",
            "operands 1 and 3 must be the same register",
        ),
        ("csel x0, x1, x2, e", "`csel x,x,x,cond`"),
        ("b", "the nearest form is `b #`"),
    ] {
        let Err(Unknown(why)) = parse(text) else {
            panic!("{text} is accepted")
        };
        assert!(why.contains(reason), "{text}: {why}");
    }
}

#[test]
fn words_decode() {
    let text = |word: u32| decode::disassemble(&word.to_le_bytes(), 0, None).map(|(text, _)| text);
    assert_eq!(text(0x4e829420).unwrap(), "sdot v0.4s, v1.16b, v2.16b");
    assert_eq!(text(0xa9be7bfd).unwrap(), "stp x29, x30, [sp, #-32]!");
    assert_eq!(text(0x65a20020).unwrap(), "fmla z0.s, p0/m, z1.s, z2.s");
    assert_eq!(text(0xffffffff), None);
    assert_eq!(decode::disassemble(&[0x1f, 0x20, 0x03], 0, None), None);
}
