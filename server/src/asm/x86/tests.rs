use super::*;
use crate::asm::Isa;
use crate::asm::forms::Forms;

fn key(text: &str, syntax: Syntax) -> String {
    parse(text, syntax).map_or_else(
        |Unknown(why)| why,
        |instruction| Forms::of(Isa::X86).row(instruction.form).key.into(),
    )
}

/// Each line is `text => expected`.
fn check(cases: &str, actual: impl Fn(&str) -> String) {
    for (text, expected) in cases.lines().filter_map(|line| line.split_once(" => ")) {
        assert_eq!(actual(text.trim()), expected, "{text}");
    }
}

#[test]
fn att_spellings() {
    let cases = "
        movq %rax, (%rbx) => mov m64,r64
        movq %rax, %xmm0 => movq xmm,r64
        movd %xmm0, %rax => movq r64,xmm
        movslq (%rdi,%rax,4), %rax => movsxd r64,m32
        movzbl (%rdi), %eax => movzx r32,m8
        movswl %ax, %eax => movsx r32,r16
        incb foo+4(%rip) => inc m8
        cltq => cdqe
        salq %rax => shl r64,1
        shrl %cl, %eax => shr r32,cl
        cmovnbq %rax, %rbx => cmovae r64,r64
        cmovl %eax, %ebx => cmovl r32,r32
        JNZ 1b => jne rel
        jne,pt .L3 => jne rel
        notrack jmp *.L4(,%rax,8) => jmp m64
        call *%rax => call r64
        call foo@PLT => call rel
        movl counter, %eax => mov r32,m32
        movq %fs:0x28, %rax => mov r64,m64
        cmpb $',', %al => cmp r8,imm
        movl $(1<<3)|2, (8*2)(%rsp) => mov m32,imm
        data16 cs nopw 0x0(%rax,%rax,1) => nop m16
        rep bsfq %rsi, %r8 => tzcnt r64,r64
        rep stos %rax,%es:(%rdi) => stosq
        rep; nop => pause
        movsl => movsd
        fildll -8(%rsp) => fild m64
        fldt 8(%rsp) => fld m80
        fxch %st(2) => fxch st,st
        faddp => faddp st,st
        vcmplt_oqps %ymm1, %ymm2, %ymm3 => vcmpps ymm,ymm,ymm,imm
        vpcmpneqb (%rdi), %ymm16, %k1{%k2} => vpcmpb k,ymm,m256,imm masked
        pclmullqhqdq %xmm1, %xmm0 => pclmulqdq xmm,xmm,imm
        blendvps %xmm0, %xmm2, %xmm1 => blendvps xmm,xmm
        vcvtpd2psy (%rax), %xmm0 => vcvtpd2ps xmm,m256
        vaddps %xmm17, %xmm1, %xmm0 => vaddps xmm,xmm,xmm evex
        vaddps {rn-sae}, %zmm2, %zmm1, %zmm0 {%k1} {z} => vaddps zmm,zmm,zmm masked zeroing
        vmulpd (%rax){1to4}, %ymm1, %ymm0 => vmulpd ymm,ymm,m64bcst4
        {vex} vpdpbusd %ymm1, %ymm2, %ymm0 => vpdpbusd ymm,ymm,ymm vex
        vgatherdps %ymm2, (%rax,%ymm1,4), %ymm0 => vgatherdps ymm,vmy,ymm
        vadpd %ymm0 => `vadpd` is no x86-64 instruction
        addq %rax, => `addq` lacks an operand
        addq %rax, %xmm0 => no form of `addq` takes these operands
        addq %rax, %rqx => `%rqx` is no register";
    check(cases, |text| key(text, Syntax::Att));
}

#[test]
fn intel_spellings() {
    let cases = "
        vmovupd ymm1, ymmword ptr [rsi + 8*rax] => vmovupd ymm,m256
        MOV EAX, DWORD PTR -20[RBP] => mov r32,m32
        mov edi, OFFSET FLAT:.LC0 => mov r32,imm
        movsd xmm0, QWORD PTR .LC0[rip] => movsd xmm,m64
        mov rax, QWORD PTR fs:40 => mov r64,m64
        call [QWORD PTR [rax+8]] => call m64
        movsx rax, DWORD PTR v$[rsp] => movsxd r64,m32
        lea rcx, OFFSET FLAT:table => lea r64,m
        jb SHORT $LL4@total => jb rel
        mulsd xmm0, QWORD PTR __real@4000000000000000 => mulsd xmm,m64
        imul eax, 0ffh => imul r32,r32,imm
        test eax, [rdi] => test m32,r32
        fmul st, st(1) => fmul st,st
        rep movs QWORD PTR es:[rdi], QWORD PTR ds:[rsi] => movsq
        vaddps zmm0{k1}, zmm1, DWORD BCST [rax] => vaddps zmm,zmm,m32bcst16 masked
        mov eax, [rax+rbx+rcx] => `[rax+rbx+rcx]` is no address: it can have one base and one scaled index";
    check(cases, |text| key(text, Syntax::Intel));
    let cases = "
        vaddpd ymm0, yword [rsi] => vaddpd ymm,ymm,m256
        vpsrlw ymm0, 8 => vpsrlw ymm,ymm,imm
        lea R8d, [rax*3 + (16-1)*2] => lea r32,m
        vpextrd r8, xmm10, 2 => vpextrd r32,xmm,imm
        mov eax, table => mov r32,imm
        vmovdqa xmm0, [rel pw_1 + 16] => vmovdqa xmm,m128
        add dword [rsp+4], byte 1 => add m32,imm
        call memcpy wrt ..plt => call rel";
    check(cases, |text| key(text, Syntax::Nasm));
}

#[test]
fn reads_and_writes() {
    let effects = |text: &str| {
        let instruction = parse(text, Syntax::Intel).expect("an instruction");
        let names = |accesses: &[crate::asm::instruction::Access]| {
            accesses
                .iter()
                .map(|access| access.name)
                .collect::<Vec<_>>()
                .join(" ")
        };
        format!(
            "{} > {}",
            names(&instruction.reads),
            names(&instruction.writes)
        )
    };
    let cases = "
        cmovz rax, r9 => rax r9 flags > rax
        mov al, bl => al bl > al
        inc rax => rax > rax OF flags
        adcx rax, [rsi] => rax rsi CF > rax CF
        mul rcx => rcx rax > rax rdx CF OF flags
        pop rbx => rsp > rbx rsp
        cvtsi2sd xmm0, rax => xmm0 rax > xmm0
        vmulps zmm0{k1}, zmm1, zmm2 => zmm0 zmm1 zmm2 k1 > zmm0
        vmulps zmm0{k1}{z}, zmm1, zmm2 => zmm1 zmm2 k1 > zmm0";
    check(cases, effects);
}

/// iced-x86 prints what random bytes decode to. All of it must be read again, but for the few
/// encodings that no assembler gives.
#[test]
fn what_is_disassembled_is_read_again() {
    let mut state = 0x243f_6a88_85a3_08d3_u64;
    let (mut decoded, mut unread) = (0, std::collections::BTreeSet::new());
    for round in 0..40_000 {
        let mut bytes: Vec<u8> = [
            &[][..],
            &[0x0f],
            &[0x66, 0x0f],
            &[0x66, 0x0f, 0x38],
            &[0xc5],
            &[0xc4, 0xe2],
            &[0x62, 0xf1],
            &[0x62, 0xf2],
        ][round % 8]
            .into();
        for _ in 0..2 {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            bytes.extend(state.to_be_bytes());
        }
        let Some((text, _)) = decode::disassemble(&bytes, 0, None) else {
            continue;
        };
        decoded += 1;
        if parse(&text, Syntax::Intel).is_err() {
            unread.insert(text);
        }
    }
    assert!(
        decoded > 10_000 && unread.len() * 1000 < decoded,
        "{} of {decoded}: {unread:#?}",
        unread.len()
    );
}
