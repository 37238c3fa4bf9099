use std::path::Path;

use serde_json::json;

use super::layer::{Entry, Layer, Source};
use super::*;
use crate::source::Line;

struct Project {
    folder: tempfile::TempDir,
    layers: Layers,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        let mut layers = Layers::default();
        layers.user_file = Some(folder.path().join("user.toml"));
        Project { folder, layers }
    }

    fn resolve(&self, name: &str, text: &str) -> Resolved {
        self.layers
            .resolve(&self.folder.path().join(name), &text.into())
    }
}

fn in_comment(text: &str) -> Resolved {
    Layers::default().resolve(Path::new("/nowhere/k.cl"), &text.into())
}

fn messages(resolved: &Resolved) -> String {
    resolved
        .problems
        .iter()
        .map(|problem| problem.message.clone() + "\n")
        .collect()
}

#[test]
fn each_layer_beats_those_before_it() {
    let cpu = |project: &Project, name, text| project.resolve(name, text).settings.cpu.unwrap();
    let mut project = Project::new(&[
        ("user.toml", "cpu = 'user'"),
        ("p/kernel-lens.toml", "cpu = 'project'"),
    ]);
    assert_eq!(cpu(&project, "a.s", ""), "user");
    project
        .layers
        .set_initialization_options(&json!({"cpu": "start"}));
    project
        .layers
        .set_editor_section(&json!({"cpu": "", "gpu": [], "maxVgprs": null}));
    assert_eq!(cpu(&project, "a.s", ""), "start");
    project.layers.set_editor_section(&json!({"cpu": "editor"}));
    assert_eq!(cpu(&project, "p/../a.s", ""), "editor");
    assert_eq!(cpu(&project, "p/deep/a.s", ""), "project");
    assert_eq!(
        cpu(&project, "p/a.s", "# kernel-lens: cpu=comment"),
        "comment"
    );
    project.layers.set_flag("cpu", "flag".into()).unwrap();
    assert_eq!(cpu(&project, "p/a.s", "# kernel-lens: cpu=comment"), "flag");
}

#[test]
fn defines_and_includes_add_up() {
    let project = Project::new(&[(
        "kernel-lens.toml",
        "defines = { A = 1, B = 2, C = 3 }\nincludes = ['inc']",
    )]);
    let settings = project
        .resolve("src/k.cl", "// kernel-lens: -D A=5 -UB -I . '-DS=a b'")
        .settings;
    assert_eq!(settings.defines, ["C=3", "A=5", "S=a b"]);
    assert_eq!(
        settings.includes,
        ["src", "inc"].map(|name| project.folder.path().join(name))
    );
    assert_eq!(settings.flags, ["-UB"]);
}

#[test]
fn a_forced_header_is_found_on_the_include_path() {
    let project = Project::new(&[("inc/a.h", "")]);
    let settings = project
        .resolve("k.cl", "// kernel-lens: -include a.h -Iinc")
        .settings;
    assert_eq!(
        Path::new(&settings.flags[1]),
        project.folder.path().join("inc/a.h")
    );
}

#[test]
fn overrides_go_by_glob_in_order() {
    let file = "gpu = 'top'\n[[overrides]]\nfiles = '*.cu'\ngpu = 'cuda'\n\
                [[overrides]]\nfiles = ['old/', 'src/*.cl']\ngpu = ['a', 'b']";
    let project = Project::new(&[("kernel-lens.toml", file)]);
    let gpu = |name| project.resolve(name, "").settings.gpu.join("+");
    let names = ["k.cl", "x/y/k.cu", "old/x/k.cu", "src/k.cl", "src/x/k.cl"];
    assert_eq!(names.map(gpu), ["top", "cuda", "a+b", "a+b", "top"]);
}

#[test]
fn a_changed_file_is_read_again() {
    let project = Project::new(&[("kernel-lens.toml", "cpu = 'a'")]);
    let path = project.folder.path().join("kernel-lens.toml");
    assert!(project.resolve("x/a.s", "").files.contains(&path));
    std::fs::write(path, "\u{feff}cpu = 'b'\r\n").unwrap();
    assert_eq!(project.resolve("x/a.s", "").settings.cpu.unwrap(), "b");
}

#[test]
fn mistakes_name_the_nearest_and_the_rest_applies() {
    let file = "version = 2\nmax-vgpr = 1\ndialect = 'nsam'\nmax-spills = -1\ncpu = 'znver3'\n\
                [hints]\nloops = false\nkernls = true";
    let resolved = Project::new(&[("kernel-lens.toml", file)]).resolve("a.s", "");
    let messages = messages(&resolved);
    for expected in [
        ":1: this release reads `version = 1`",
        ":2: unknown setting `max-vgpr`; the nearest is `max-vgprs`",
        "listing is `nasm`",
        ":4: `budgets.max-spills` cannot be `-1`",
        ":8: unknown setting `hints.kernls`; the nearest is `hints.kernels`",
    ] {
        assert!(messages.contains(expected), "{messages}");
    }
    assert_eq!(
        (
            resolved.settings.cpu.unwrap().as_str(),
            resolved.settings.hints.loops
        ),
        ("znver3", false)
    );
}

#[test]
fn a_line_of_bad_toml_costs_only_itself() {
    let resolved = Project::new(&[(
        "kernel-lens.toml",
        "max-vgprs = 8\nwhat now\ncpu = 'znver3'",
    )])
    .resolve("a.s", "");
    assert!(messages(&resolved).contains(":2: this is not valid TOML"));
    assert_eq!(resolved.settings.budgets.max_vgprs, Some(8));
    assert_eq!(resolved.settings.cpu.unwrap(), "znver3");
}

#[test]
fn editors_may_nest_or_dot_their_keys() {
    for section in [
        json!({"hints": {"kernelLines": false}, "trace": {"server": "off"}}),
        json!({"hints.kernel_lines": false}),
        json!({"kernelLens": {"hints": {"kernel-lines": false}}}),
        json!({"kernelLens.hints.kernelLines": false}),
    ] {
        let mut layers = Layers::default();
        layers.set_editor_section(&section);
        let resolved = layers.resolve_without_file();
        assert!(
            !resolved.settings.hints.kernel_lines && resolved.problems.is_empty(),
            "{section}"
        );
    }
}

#[test]
fn every_comment_style_is_read_and_nothing_else() {
    for text in [
        "// kernel-lens: gpu=a,b",
        "x; /* kernel-lens: gpu = a, b */ y;",
        "/*\r\n * kernel-lens: gpu=a,b\r\n */",
        "nop #kernel-lens:gpu=a,b\rnop",
        ";; KERNEL-LENS: GPU=A,B",
    ] {
        let resolved = in_comment(text);
        assert_eq!(
            (resolved.settings.gpu.join("+"), messages(&resolved)),
            ("a+b".into(), String::new()),
            "{text}"
        );
    }
    for text in [
        "puts(\"// kernel-lens: gpu=a\");",
        "// use kernel-lens: gpu=a",
    ] {
        assert_eq!(in_comment(text).settings, Settings::default(), "{text}");
    }
    assert_eq!(
        in_comment("a\r\nb\rc\n# kernel-lens: cpu=a\n# kernel-lens: x=1").problems[0].line,
        Line::from_number(5)
    );
}

#[test]
fn endless_comments_are_cut_off_with_one_problem() {
    let resolved = in_comment(&"// kernel-lens: cpu=a\n".repeat(10_000));
    assert!(resolved.problems.len() == 1 && messages(&resolved).contains("limit of 32 KiB"));
    assert_eq!(resolved.settings.cpu.unwrap(), "a");
}

#[test]
fn a_repeated_budget_holds_from_its_line_on() {
    let settings =
        in_comment("\n// kernel-lens: max-vgprs=8\n\n// kernel-lens: max-vgprs=9 max-spills=0\n")
            .settings;
    let at = |index| {
        let line = Line::from_index(index);
        (
            settings.budgets_at(line).max_vgprs,
            settings.budgets_at(line).max_spills,
        )
    };
    assert_eq!(
        [0, 2, 3, 9].map(at),
        [8, 8, 9, 9].map(|most| (Some(most), Some(0)))
    );
}

#[test]
fn a_repository_passes_only_harmless_flags() {
    let allowed = "-O2 -cl-fast-relaxed-math -cl-std=CL2.0 -Wno-unused -mwavefrontsize64 \
                   -fno-unroll-loops -ffp-contract=off";
    assert_eq!(
        in_comment(&format!("// kernel-lens: {allowed}"))
            .settings
            .flags
            .join(" "),
        allowed
    );
    for flag in [
        "-fplugin=x.so",
        "-fpass-plugin=x.so",
        "-Xclang -load",
        "-mllvm -O2",
        "-Wp,-MD,x",
        "-Wa,-o,x",
        "-B.",
        "-MFx",
        "-ox",
        "--config=x",
        "-include-pch",
        "-save-temps",
        "-std=/x",
        "-D@x",
        "-U-x",
    ] {
        let resolved = in_comment(&format!("// kernel-lens: {flag} -O1"));
        assert_eq!(
            (&resolved.settings.flags[..], &resolved.settings.defines[..]),
            (&["-O1".to_owned()][..], &[][..])
        );
        assert!(
            messages(&resolved).contains(&format!("`{flag}` is refused")),
            "{flag}"
        );
    }
    let resolved = in_comment("// kernel-lens: flags=@x -include @y");
    assert_eq!(resolved.settings.flags, ["-include", "/nowhere/@y"]);
}

#[test]
fn only_the_user_chooses_programs_and_drivers() {
    let file = "gpu = ['OpenCL:0:0', 'gfx90a']\nflags = ['-B.']\n[tools]\nclang = '/project'";
    let mut project = Project::new(&[
        ("kernel-lens.toml", file),
        ("user.toml", "tools.nasm = '/user'\nflags = ['-g']"),
    ]);
    project
        .layers
        .set_initialization_options(&json!({"tools": {"ptxas": "/start", "clang": "./relative"}}));
    project
        .layers
        .set_editor_section(&json!({"tools.ptxas": "/start", "tools.libclc": "/section"}));
    let resolved = project.resolve("k.cl", "// kernel-lens: clang=/comment gpu=opencl:0:0");
    let mut tools = Tools::default();
    (tools.nasm.path, tools.ptxas.path) = (Some("/user".into()), Some("/start".into()));
    assert_eq!(resolved.settings.tools, tools);
    assert_eq!(
        (
            resolved.settings.gpu.join("+"),
            resolved.settings.flags.join("+")
        ),
        ("gfx90a".into(), "-g".into())
    );
    assert_eq!(resolved.problems.len(), 7, "{}", messages(&resolved));
}

#[test]
fn the_key_for_tools_follows_only_the_settings_that_tools_read() {
    let key = |setting| {
        let resolved = in_comment(&format!("// kernel-lens: {setting}"));
        assert_eq!(resolved.problems, []);
        resolved.settings.key_for_tools()
    };
    for setting in ["-DA", "-O1", "preludes=a", "wave-size=64", "assemble=on"] {
        assert_ne!(key(setting), key(""), "{setting}");
    }
    for setting in ["debounce-ms=1", "hints.loops=off", "max-vgprs=1"] {
        assert_eq!(key(setting), key(""), "{setting}");
    }
}

#[test]
fn a_glob_of_endless_braces_is_refused() {
    let glob = "{".repeat(30_000) + &"}".repeat(30_000);
    let file = format!("[[overrides]]\nfiles = '{glob}'");
    let resolved = Project::new(&[("kernel-lens.toml", &file)]).resolve("a.s", "");
    assert!(messages(&resolved).contains("longer than 1000 bytes"));
}

/// Takes the text for each layer that a repository can write, all at once.
pub(crate) fn assert_harmless(text: &str) {
    let (folder, path) = (Path::new("/nowhere"), Path::new("/nowhere/src/k.cl"));
    let mut layers = Layers::default();
    layers.set_editor_section(&serde_json::from_str(text).unwrap_or_default());
    let mut resolved = Resolved::default();
    layers.apply_editor(folder, &mut resolved);
    // An editor may choose a driver.
    resolved.settings.gpu.clear();
    let source = Source::ProjectFile(path);
    let layer = Layer { source, folder };
    file::apply_text(text.into(), layer, path, &mut resolved);
    comment::apply(&text.into(), folder, &mut resolved);
    layer.apply([&Entry::new("flags", text)], &mut resolved);

    let settings = resolved.settings;
    assert_eq!(settings.tools, Tools::default());
    assert!(settings.gpu.iter().all(|name| !name.starts_with("opencl")));
    assert!((settings.includes.iter().chain(&settings.preludes)).all(|path| path.is_absolute()));
    assert!(settings.defines.iter().all(|it| !it.contains(['\n', '\0'])));
    let mut flags = settings.flags.iter();
    while let Some(flag) = flags.next() {
        let is_harmless = match flag.as_str() {
            "-Xptxas" | "-Xcuda-ptxas" => flags
                .next()
                .is_some_and(|it| allow_list::is_allowed_for_ptxas(it)),
            "-include" | "-idirafter" | "-imacros" | "-iquote" | "-isystem" => {
                flags.next().is_some_and(|header| header.starts_with('/'))
            }
            _ => flag.starts_with("-U") || allow_list::is_allowed(flag),
        };
        assert!(is_harmless, "{flag}");
    }
}
