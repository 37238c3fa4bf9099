//! Trimming the installed libraries, with the installed clang.

use super::*;
use crate::build::clang::{arguments, joined};
use crate::build::{Input, Surroundings};
use crate::config::Tools;
use crate::project::Language;
use crate::toolchain::{Cancel, Tool, find};

/// It has calls that lead to others and to aliases, a pasted name, and calls that get rewritten.
const KERNEL: &str = r#"#define LOAD(n) vload##n
__kernel void k(__global float *x, __global uint4 *u, __local float *room, read_only image2d_t image) {
    float a = x[get_global_id(0)];
    async_work_group_copy(room, x, 64, 0);
    u[0] = select(u[1], shuffle2(u[2], u[3], u[4]), convert_int4_sat_rte(LOAD(4)(1, x)));
    x[0] = sin(a) * cos(a) + pow(a, 0.5f) + rootn(a, 3) + read_imagef(image, (int2)(1, 2)).x;
    printf("%d", atomic_inc((__global int *)x));
}"#;

fn whole_libraries() -> PathBuf {
    find(Tool::DeviceLibs, &Tools::default()).unwrap()
}

fn program(text: &str) -> Program {
    let input = Input::of_text(Language::OpenCl, text);
    Program::new(&input, &Surroundings::new(&input.recipe.path, &Disk))
}

/// Runs the first step on `KERNEL`, and gives the file that it wrote. `form` is `-S` or `-c`.
fn linked(libraries: &Path, form: &str, run: &Run) -> PathBuf {
    run.write("k.cl", KERNEL).unwrap();
    let step = "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -O3 -mcode-object-version=5 -emit-llvm \
        -cl-fast-relaxed-math -mllvm -amdgpu-prelink -Xclang -mlink-builtin-bitcode-postopt k.cl -o linked";
    let mut words = arguments(step.split(' ').chain([form]));
    words.push(joined("--rocm-device-lib-path=", libraries));
    let clang = find(Tool::Clang, &Tools::default()).unwrap();
    let output = run.output(&clang, &words).unwrap();
    assert!(output.success, "{}", output.stderr);
    run.folder().join("linked")
}

#[test]
fn a_small_library_links_to_the_same_module_and_one_too_small_is_noticed() {
    let (folder, run) = (whole_libraries(), Run::new(&Cancel::default()).unwrap());
    let installed = Installed {
        folder: &folder,
        target: "gfx90a",
    };
    let files = installed.read(LARGE.len());
    let library = Libraries::new(installed, &files);
    let text = |libraries: &Path| std::fs::read_to_string(linked(libraries, "-S", &run)).unwrap();
    let trimmed = library.for_source(&program(KERNEL), &run).unwrap();
    let is_small = |place: usize| {
        let bytes = trimmed.join(LARGE[place]).metadata().unwrap().len() as usize;
        bytes < files[place].len() * 3 / 4
    };
    assert!(is_small(0) && is_small(1));
    assert_eq!(text(&trimmed), text(&folder));
    assert!(library.was_enough(&linked(&trimmed, "-c", &run)));

    let lacking = program(&KERNEL.replace("shuffle2", "").replace("read_imagef", ""));
    library.for_source(&lacking, &run).unwrap();
    assert!(is_small(2));
    assert!(!library.was_enough(&linked(&trimmed, "-c", &run)));
}

#[test]
fn the_calls_of_every_function_can_be_followed() {
    // The last library has image functions whose calls fit no signature. It stays whole for those.
    for name in &LARGE[..2] {
        let bytes = Disk::read_bytes(&whole_libraries().join(name)).unwrap();
        let module = Module::parse(&bytes).unwrap();
        let copy = module.trimmed(|_| true).unwrap().bitcode;
        let defined = |module: &Module| module.globals.iter().filter(|it| it.is_defined()).count();
        assert_eq!(defined(&Module::parse(&copy).unwrap()), defined(&module));
    }
}

#[test]
fn fuzz_bitcode() {
    let small = Disk::read_bytes(&whole_libraries().join("hip.bc")).unwrap();
    crate::fuzzing::check_bytes(&[small], |bytes| {
        if let Some(module) = Module::parse(bytes)
            && let Some(trimmed) = module.trimmed(|name| name.len() % 2 == 0)
        {
            let again = Module::parse(&trimmed.bitcode).map(|it| it.globals.len());
            assert!(again.is_none_or(|count| count == module.globals.len()));
        }
    });
}
