//! The builds that are kept on disk for later processes.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use kernel_lens_tests::lsp::Builder;

use super::*;

const INCLUDER: &str = "#include \"size.h\"\n#include \"tile.cl\"\n";

/// A project with a cache of its own, and a clang that counts its runs.
struct Cached(Project);

impl Cached {
    fn new() -> Cached {
        let cached = Cached(Project::default());
        cached.0.write("k.cl", INCLUDER);
        cached.0.write("tile.cl", TILE);
        cached.0.write("far/size.h", "#define SIZE 64\n");
        cached.install_clang("");
        cached
    }

    fn install_clang(&self, flags: &str) {
        let (runs, clang) = (self.0.path("runs"), toolchain("bin/clang"));
        let script = format!("#!/bin/sh\necho >>{runs:?}\nexec {clang:?} \"$@\" {flags}\n");
        // A shell writes it: a file that this process has open may be busy for another test's child.
        printed(
            Command::new("sh")
                .args(["-c", r#"printf %s "$1" >"$0""#])
                .arg(self.0.path("clang"))
                .arg(script),
        );
        std::fs::set_permissions(self.0.path("clang"), PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.0.command();
        command
            .args(arguments.split_whitespace())
            .env_remove("KERNEL_LENS_CACHE_MIB")
            .env("XDG_CACHE_HOME", self.0.path("cache"))
            .env("KERNEL_LENS_CLANG", self.0.path("clang"))
            .env("KERNEL_LENS_DEVICE_LIBS", toolchain("lib/amdgcn/bitcode"));
        command
    }

    fn analysis(&self, flags: &str) -> Command {
        self.command(&format!(
            "analyze k.cl --gpu gfx90a -I far --format json {flags}"
        ))
    }

    /// Whether clang has run since this was last asked.
    fn has_compiled(&self) -> bool {
        std::fs::remove_file(self.0.path("runs")).is_ok()
    }

    /// The kernel's LDS, and whether it took a compile.
    fn lds(&self, command: &mut Command) -> (u64, bool) {
        let report = json_of(command);
        let bytes = report["files"][0]["kernels"][0]["lds_bytes"].as_u64();
        (
            bytes.unwrap_or_else(|| panic!("{report}")),
            self.has_compiled(),
        )
    }

    fn entries(&self) -> Vec<PathBuf> {
        let within = |folder: PathBuf| {
            folder
                .read_dir()
                .into_iter()
                .flatten()
                .map(|it| it.unwrap().path())
        };
        within(self.0.path("cache/kernel-lens/builds"))
            .flat_map(within)
            .collect()
    }
}

#[test]
fn a_second_run_gives_the_same_report_without_a_compiler() {
    let cached = Cached::new();
    let hip = "__global__ void k(int *p) { int a[99]; a[*p] = 1; p[1] = a[p[2]]; }\nvoid f() { bad(); }\n";
    cached.0.write("host_error.hip", hip);
    cached.0.write("spill.cl", sample("spill.cl"));
    cached.0.write("saxpy.cu", sample("saxpy.cu"));
    let all =
        "host_error.hip spill.cl saxpy.cu -D WG=1024 -D N=130 --gpu gfx90a,sm_80 --format json";
    let output = |command: &mut Command| command.output().unwrap().stdout;
    let first = output(&mut cached.command(&format!("analyze {all}")));
    assert_has(&String::from_utf8_lossy(&first), "\"live_vgprs\": 1");
    assert!(cached.has_compiled());
    assert!(first == output(&mut cached.command(&format!("analyze {all}"))));
    assert!(!cached.has_compiled());
}

#[test]
fn any_change_to_what_the_compiler_reads_is_noticed() {
    let cached = Cached::new();
    let lds = |flags| cached.lds(&mut cached.analysis(flags));
    assert_eq!([lds(""), lds("")], [(256, true), (256, false)]);
    cached
        .0
        .write("far/size.h", "#ifndef SIZE\n#define SIZE 32\n#endif\n");
    assert_eq!(
        [lds(""), lds("-D SIZE=16"), lds("")],
        [(128, true), (64, true), (128, false)]
    );
    cached.install_clang("-DSIZE=24");
    assert_eq!(lds(""), (96, true));
    cached.0.write("size.h", "#undef SIZE\n#define SIZE 48\n");
    assert_eq!(lds(""), (192, true));
}

#[test]
fn headers_that_only_the_compiler_finds_count_too() {
    let cached = Cached::new();
    cached
        .0
        .write("k.cl", format!("#include <other.h>\n{TILE}"));
    cached.0.write("one/other.h", "#define SIZE 16\n");
    cached.0.write("two/other.h", "#define SIZE 32\n");
    let lds = |folder| cached.lds(cached.analysis("").env("CPATH", cached.0.path(folder)));
    assert_eq!(
        [lds("one"), lds("two"), lds("one")],
        [(64, true), (128, true), (64, false)]
    );
    cached.0.write("one/other.h", "#define SIZE 48\n");
    assert_eq!(lds("one"), (192, true));
}

#[test]
fn parallel_runs_damage_and_a_blocked_folder_change_no_report() {
    let cached = Cached::new();
    let children = [(); 3].map(|()| cached.analysis("").stdout(Stdio::piped()).spawn().unwrap());
    let outputs = children.map(|child| child.wait_with_output().unwrap());
    assert!(
        outputs
            .iter()
            .all(|it| it.status.success() && it.stdout == outputs[0].stdout)
    );
    assert!(cached.has_compiled() && !cached.entries().is_empty());
    let lds = || cached.lds(&mut cached.analysis(""));
    assert_eq!(lds(), (256, false));
    for entry in cached.entries() {
        let bytes = std::fs::read(&entry).unwrap();
        std::fs::write(entry, &bytes[..bytes.len() / 2]).unwrap();
    }
    assert_eq!([lds(), lds()], [(256, true), (256, false)]);
    let without_room = cached.lds(cached.analysis("").env("KERNEL_LENS_CACHE_MIB", "0"));
    let in_a_file = cached.lds(
        cached
            .analysis("")
            .env("XDG_CACHE_HOME", cached.0.path("k.cl")),
    );
    assert_eq!([without_room, in_a_file], [(256, true); 2]);
}

#[test]
fn an_editor_reopens_a_file_without_a_compiler() {
    let cached = Cached::new();
    let file = cached.0.write("k.cl", format!("#define SIZE 64\n{TILE}"));
    let open = || {
        let server = Builder::new(cached.command("")).settings(json!({"gpu": "gfx90a"}));
        let mut session = server.start();
        let uri = session.open_file(&file);
        session.hints_when(&uri, |hints| hints.values().any(|it| it.contains("live")))
    };
    let first = open();
    assert!(cached.has_compiled());
    assert_eq!(open(), first);
    assert!(!cached.has_compiled());
}
