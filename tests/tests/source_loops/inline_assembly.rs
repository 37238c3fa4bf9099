//! Loops inside `asm` statements.

use serde_json::json;

use super::*;

/// Each line is a macro that gives a string, as in BLIS.
const THROUGH_MACROS: &str = r#"#include "kernel.h"
void chain(dim_t n, dim_t x) {
  begin_asm()
  mov(var(n), rsi)
  label(AGAIN)
  imul(rax, rax)

  TWICE(add(rax, rax))
  dec(rsi)
  jne(AGAIN)
  end_asm(: : [n] "m" (n) : "rsi", "rax")
}
"#;

const MACROS: &str = r#"#include "generated_config.h"
#define begin_asm() __asm__ volatile(
#define end_asm(...) __VA_ARGS__);
#define TEXT(...) #__VA_ARGS__ "\n\t"
#define EXPANDED(...) TEXT(__VA_ARGS__)
#define var(name) %[name]
#define rsi %%rsi
#define rax %%rax
#define label(name) EXPANDED(.L##name%=:)
#define jne(name) EXPANDED(jne .L##name%=)
#define mov(a, b) EXPANDED(mov a, b)
#define imul(a, b) EXPANDED(imul a, b)
#define add(a, b) EXPANDED(add a, b)
#define dec(a) EXPANDED(dec a)
#define TWICE(text) text text
"#;

fn lines(found: &Value) -> Vec<u64> {
    let lines = found["lines"].as_array().unwrap().iter();
    lines.map(|it| it["line"].as_u64().unwrap()).collect()
}

#[test]
fn each_instruction_stands_on_its_own_line() {
    for compiler in [GCC, CLANG] {
        let file = analyze_fixture("inline_asm.c", &compiler);
        assert_eq!(main_loops(&file), ["scale 4-9 null"]);
        let found = &file["loops"][0];
        assert_eq!(
            (&found["cycles"], &found["unknown_instructions"]),
            (&json!(1.0), &json!(0))
        );
        assert_eq!(lines(found), [5, 6, 7, 8, 9]);
        assert_eq!(file["diagnostics"], json!([]));
    }
}

#[test]
fn a_kernel_of_macros_has_figures_before_its_project_is_configured() {
    let project = Project::default();
    project.write("Makefile", "");
    project.write("kernels/x86/chain.c", THROUGH_MACROS);
    project.write("frame/kernel.h", MACROS);
    for compiler in [GCC, CLANG] {
        let file = analyze(&project, "kernels/x86/chain.c", &compiler);
        assert_eq!(main_loops(&file), ["chain 5-10 null"]);
        let found = &file["loops"][0];
        assert_eq!(
            (&found["cycles"], &found["caveats"]),
            (&json!(5.0), &json!(["estimate"]))
        );
        assert_eq!(lines(found), [6, 8, 9, 10]);
        let [warning] = &messages(&file)[..] else {
            panic!("{file}");
        };
        assert!(warning.starts_with("1: warning") && warning.contains("generated_config.h"));
    }
    project.write("build/generated_config.h", "typedef long dim_t;");
    let file = analyze(&project, "kernels/x86/chain.c", &[]);
    assert_eq!(
        (&file["loops"][0]["caveats"], &file["diagnostics"]),
        (&json!([]), &json!([]))
    );
}
