//! LLVM IR: changes for which clang has no option, and facts that the assembly text lacks.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::build::calls::CallGraph;

/// Gives kernels that ask for no work-group size this one, in place of AMD's default range.
pub(in crate::build) fn with_amd_work_group_size(module: &str, size: u32) -> String {
    module.replace(
        r#""amdgpu-flat-work-group-size"="1,256""#,
        &format!(r#""amdgpu-flat-work-group-size"="{size},{size}""#),
    )
}

/// For NVPTX clang leaves a kernel's body in a function that is never inlined. NVIDIA's compiler
/// has no such call, which would hide the kernel's spills and add to its registers.
pub(in crate::build) fn with_bodies_inlined(module: &str) -> String {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^(  .*call .*@"?__clang_ocl_kern_imp_.*\)) (#[0-9]+)"#)
            .expect("a valid pattern")
    });
    let inlined = CALL.replace_all(module, "$1 alwaysinline $2");
    inlined.replace(
        "define dso_local void @__clang_ocl_kern_imp_",
        "define internal void @__clang_ocl_kern_imp_",
    )
}

/// Each kernel's `reqd_work_group_size`, as a count of work-items. NVPTX ignores it.
pub(in crate::build) fn required_sizes(module: &str) -> HashMap<String, u32> {
    let required = |line: &str| {
        let name = line.strip_prefix("define ")?.split(['@', '(']).nth(1)?;
        let node = line
            .split_once("!reqd_work_group_size ")?
            .1
            .split(' ')
            .next()?;
        let sizes = module
            .split_once(&format!("\n{node} = !{{"))?
            .1
            .split('}')
            .next()?;
        let mut sizes = sizes.split([' ', ',']).filter_map(|word| word.parse().ok());
        Some((name.to_owned(), sizes.try_fold(1, u32::checked_mul)?))
    };
    module.lines().filter_map(required).collect()
}

/// Each kernel's `__maxnreg__`, which our stand-in for CUDA's headers turns into an annotation.
pub(in crate::build) fn register_caps(module: &str) -> Vec<(String, u32)> {
    static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{ ptr @([\w$]+), [^{}]*(@\.args[.0-9]*) \}").expect("a valid pattern")
    });
    let cap = |(_, [symbol, arguments]): (&str, [&str; 2])| {
        let (_, definition) = module.split_once(&format!("\n{arguments} = "))?;
        let (_, value) = definition.lines().next()?.split_once("} { i32 ")?;
        Some((symbol.to_owned(), value.split(' ').next()?.parse().ok()?))
    };
    ANNOTATION
        .captures_iter(module)
        .map(|it| it.extract())
        .filter_map(cap)
        .collect()
}

/// The functions that use an array in LDS whose size is given at launch, or call one that does.
pub(in crate::build) fn users_of_dynamic_lds(module: &str) -> HashSet<String> {
    let is_array =
        |line: &&str| line.starts_with('@') && line.contains("addrspace(3) global [0 x ");
    let lines = module.lines().filter(is_array);
    let arrays: Vec<&str> = lines.filter_map(|line| globals(line).next()).collect();
    let (mut graph, mut functions) = (CallGraph::default(), Vec::new());
    for definition in module.split("\ndefine ").skip(1) {
        let mut names = globals(definition.split("\n}").next().unwrap_or(definition));
        if let Some(function) = names.next() {
            names.for_each(|name| graph.refer(function, name));
            functions.push(function);
        }
    }
    let is_user = |function: &&str| {
        let reached = graph.reach(function).undefined;
        reached.iter().any(|name| arrays.contains(&name.as_str()))
    };
    functions
        .into_iter()
        .filter(is_user)
        .map(String::from)
        .collect()
}

/// The name after each `@`.
fn globals(text: &str) -> impl Iterator<Item = &str> {
    let ends_name = |character| " ,()\n".contains(character);
    (text.split('@').skip(1)).filter_map(move |rest| rest.split(ends_name).next())
}
