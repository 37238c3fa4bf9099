//! Assembly of any length, from the compiler-made loops that were measured on Zen 3.

use anyhow::Result;

use crate::accuracy::Loop;

fn loops() -> Result<Vec<String>> {
    let text = std::fs::read_to_string(crate::root().join("fixtures/measured/zen3.jsonl"))?;
    text.lines()
        .map(|line| Ok(serde_json::from_str::<Loop>(line)?.asm))
        .collect()
}

/// A stride that is coprime with the number of loops mixes the kernels evenly.
fn mixed(loops: &[String]) -> impl Iterator<Item = &String> {
    loops.iter().cycle().step_by(7)
}

fn instructions(body: &str) -> impl Iterator<Item = &str> {
    body.lines().skip(1).filter(|line| !line.contains(".Lloop"))
}

/// Adds functions to a text for as long as it stays within this many lines.
fn filled(mut text: String, lines: usize, bodies: impl Iterator<Item = String>) -> String {
    let mut count = text.lines().count();
    for (number, body) in bodies.enumerate() {
        // Each loop has a constant of its own, so that no two are alike.
        let body = body
            .replacen(":\n", &format!(":\ntestl ${number}, %esp\n"), 1)
            .replace(".Lloop", &format!(".L{number}"));
        let function = format!("function{number}:\n{body}\nret\n");
        count += function.lines().count();
        if count > lines {
            break;
        }
        text += &function;
    }
    text
}

/// Functions of one loop each, up to this many lines.
pub fn file(lines: usize) -> Result<String> {
    Ok(filled(".text\n".into(), lines, mixed(&loops()?).cloned()))
}

/// Such a file with each loop as a region of llvm-mca's, which finds no loops by itself.
pub fn with_regions(file: &str) -> String {
    let ended = file.replace("\nret\n", "\n# LLVM-MCA-END\nret\n");
    ended.replace(":\ntestl $", ":\n# LLVM-MCA-BEGIN\ntestl $")
}

/// Macros at the top, and then functions whose loop invokes four of them.
pub fn file_of_macros(lines: usize) -> Result<String> {
    const MACROS: usize = 40;
    let (loops, mut header) = (loops()?, String::from(".text\n"));
    for (number, body) in mixed(&loops).take(MACROS).enumerate() {
        let body = Vec::from_iter(instructions(body).take(12)).join("\n");
        header += &format!(".macro step{number} by\n{body}\naddq $\\by, %r15\n.endm\n");
    }
    let bodies = (0..).map(|number| {
        let steps = (1..=4).map(|by| format!("step{} {by}\n", number * by % MACROS));
        format!(".Lloop:\n{}jne .Lloop", String::from_iter(steps))
    });
    Ok(filled(header, lines, bodies))
}

/// One loop of this many instructions.
pub fn long_loop(length: usize) -> Result<String> {
    let loops = loops()?;
    let lines = mixed(&loops).flat_map(|body| instructions(body));
    Ok(format!(
        ".L0:\n{}\njne .L0\n",
        lines.take(length - 1).collect::<Vec<_>>().join("\n")
    ))
}
