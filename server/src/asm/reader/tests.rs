//! The source map and the format, from text alone.

use std::path::Path;

use super::{Format, Object, Source, detect, read};
use crate::asm::Isa;
use crate::asm::program::Program;
use crate::config::Settings;
use crate::source::{Disk, Text};

fn format(name: &str, text: &Text) -> Format {
    detect(Path::new(name), text, &Settings::default(), || Isa::X86).expect("one of our ISAs")
}

fn program(name: &str, text: &str) -> Program {
    let text = &Text::new(text);
    read(&Source {
        path: Path::new(name),
        text,
        format: format(name, text),
        settings: &Settings::default(),
        files: &Disk,
    })
}

/// Gives each statement's inline stack, as `file:line:column#discriminator` joined by ` < `.
fn stacks(program: &Program) -> Vec<String> {
    let stack = |id| {
        let frames = program.inline_stack(id).map(|it| {
            let path = program.source_map.path(it).display();
            format!("{path}:{}:{}#{}", it.line, it.column, it.discriminator)
        });
        Vec::from_iter(frames).join(" < ")
    };
    program.statements.indices().map(stack).collect()
}

#[test]
fn loc_directives_give_files_lines_and_inline_stacks() {
    let text = r#"
        .file "a.c"
        .file 0 "/src" "a.c" md5 0x12
        .file 1 "." "caf\303\251.h"
        nop
        .loc 1 7 5 is_stmt 0 discriminator 1026 # ./café.h:7:5 @[ a.c:12:15 @[ /lib/b.c:30 ] ]
        incq %rax
        .loc 0 0 5
        incq %rbx
        .loc 0 13 1 view .LVU3
        ret
        .cfi_endproc
        nop
    "#;
    let inlined = "/src/café.h:7:5#1026 < /src/a.c:12:15#0 < /lib/b.c:30:0#0";
    assert_eq!(
        stacks(&program("a.s", text)),
        ["", inlined, "", "/src/a.c:13:1#0", ""]
    );
}

#[test]
fn line_markers_count_on_until_the_next_one() {
    let text = ".text\n# 20 \"a.c\" 1\nincq %rax\n\ndecq %rcx\n# 0 \"\" 2\nret\n";
    assert_eq!(
        stacks(&program("a.s", text)),
        ["a.c:20:0#0", "a.c:22:0#0", ""]
    );
}

#[test]
fn a_listing_gives_addresses_and_source_lines() {
    let text = "Disassembly of section .text:\n\n0000000000001000 <f>:\ng():\n\
        /src/a.h:3 (discriminator 2)\ninlined by /src/a.c:9 (f)\n 1000:\t48 ff c0\tinc %rax\n\
        inlined by /src/a.c:9 (f)\n 1003:\t48 ff c0\tinc %rax\n\
        /src/a.c:10\n 1006:\tc3\tret\n\n0000000000001010 <h>:\n 1010:\tc3\tret\n";
    let program = program("a.txt", text);
    let inlined = "/src/a.h:3:0#2 < /src/a.c:9:0#0";
    assert_eq!(stacks(&program), [inlined, inlined, "/src/a.c:10:0#0", ""]);
    let addresses = Vec::from_iter(program.statements.iter().filter_map(|it| it.address.get()));
    assert_eq!(addresses, [0x1000, 0x1003, 0x1006, 0x1010]);
}

#[test]
fn only_a_directive_makes_nasm_text_coff() {
    let object = |last: &str| {
        format(
            "a.asm",
            &format!("section .text\nf: inc rax\n{last}\n").into(),
        )
        .object
    };
    assert_eq!(object("section .pdata rdata align=4"), Object::Coff);
    assert_eq!(object("[section .pdata]"), Object::Coff);
    for other in [
        "; section .pdata",
        "ret ; no .pdata here",
        "jmp .pdata",
        "db '.pdata'",
        "section .data ; .pdata",
    ] {
        assert_eq!(object(other), Object::Elf, "{other}");
    }
}
