use super::*;

const MOCK_CLANG: &str = "echo 'clang version 22.1.0 amdgcn'";

/// `doctor` on a machine whose only programs are in the project's `bin`.
fn doctor(project: &Project, arguments: &str) -> Command {
    let mut command = command(project, arguments);
    let path = format!(":.:relative:{}", project.path("bin").display());
    command
        .env_remove("XDG_DATA_HOME")
        .env("HOME", project.path("home"))
        .env("PATH", path);
    command
}

fn found(command: &mut Command, tool: &str) -> Value {
    let report = finish(command).exits(0).json();
    report["tools"]
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["name"] == tool)
        .unwrap()
        .clone()
}

#[test]
fn the_real_toolchain_is_found() {
    let project = Project::default();
    for tool in ["clang", "llvm-ml", "ROCm device libraries", "ptxas", "nasm"] {
        let entry = found(&mut command(&project, "doctor --format json"), tool);
        assert!(
            entry["path"].is_string() && entry["problem"].is_null(),
            "{entry}"
        );
    }
}

#[test]
fn the_search_has_an_order_and_leaves_out_the_workspace() {
    let project = Project::default();
    let path = |tool, variables: &[(&str, &str)]| {
        let variables = variables
            .iter()
            .map(|(name, folder)| (name, project.path(folder)));
        let entry = found(
            doctor(&project, "doctor --format json").envs(variables),
            tool,
        );
        entry["path"]
            .as_str()
            .map(|path| path.replace(project.path("").to_str().unwrap(), ""))
    };
    let add = |names: &[&str]| {
        names
            .iter()
            .for_each(|name| drop(script(&project, name, MOCK_CLANG)))
    };
    add(&["clang", "relative/clang", "nasm"]);
    assert_eq!(path("nasm", &[]), None);
    add(&[
        "bin/clang",
        "bin/clang-19",
        "bin/clang-21",
        "bin/llvm-ml-19",
        "bin/llvm-ml-21",
        "conda/bin/clang",
        "rocm/llvm/bin/clang",
    ]);
    project.write("rocm/amdgcn/bitcode/ocml.bc", "");
    assert_eq!(
        path("llvm-ml", &[("KERNEL_LENS_CLANG", "bin/clang-19")]).unwrap(),
        "bin/llvm-ml-19"
    );
    assert_eq!(
        path("llvm-ml", &[("KERNEL_LENS_CLANG", "conda/bin/clang")]),
        None
    );
    let both = [("CONDA_PREFIX", "conda"), ("ROCM_PATH", "rocm")];
    assert_eq!(path("clang", &both).unwrap(), "rocm/llvm/bin/clang");
    assert_eq!(
        path("ROCm device libraries", &both).unwrap(),
        "rocm/amdgcn/bitcode"
    );
    assert_eq!(path("clang", &both[..1]).unwrap(), "conda/bin/clang");
    assert_eq!(path("clang", &[]).unwrap(), "bin/clang-21");
}

#[test]
fn install_asks_conda_and_then_finds_the_tools() {
    let project = Project::default();
    let prefix = project.path("home/.local/share/kernel-lens/toolchain");
    let clang = script(&project, "packages/clang", MOCK_CLANG);
    let body = format!(
        "echo \"got $*\"; mkdir -p {prefix:?}; cd {prefix:?}; mkdir -p bin lib/amdgcn/bitcode\n\
         cp {clang:?} bin; touch lib/amdgcn/bitcode/ocml.bc"
    );
    script(&project, "bin/mamba", &body);
    finish(&mut doctor(&project, "doctor --install"))
        .exits(0)
        .logs("got create --yes --override-channels --channel conda-forge")
        .logs("clang=22")
        .prints("toolchain/bin/clang");
    let ran = finish(&mut doctor(&project, "doctor --install opencl --force")).exits(0);
    assert!(ran.stderr.starts_with("This takes up to about"));
    assert!(ran.stderr.contains("rocm-device-libs") && !ran.stderr.contains("nvcc"));
}

#[test]
fn install_falls_back_on_apt_and_reports_its_failure() {
    let project = Project::default();
    finish(&mut doctor(&project, "doctor --install"))
        .exits(2)
        .logs("no micromamba, mamba, conda or apt-get");
    script(
        &project,
        "bin/sudo",
        "[ \"$1\" = --non-interactive ] && shift; exec \"$@\"",
    );
    script(
        &project,
        "bin/apt-get",
        "case \"$*\" in *--simulate*-2?) exit 100;; *--yes*) echo \"got $*\"; exit 100;; esac",
    );
    finish(&mut doctor(&project, "doctor --install"))
        .exits(2)
        .logs(
            "got install --yes --no-install-recommends clang-19 llvm-19 rocm-device-libs nasm \
               libclc-19",
        )
        .logs("failed; mend what it reports");
    finish(&mut doctor(&project, "doctor --install opencl"))
        .logs("This takes up to about")
        .logs("--no-install-recommends clang-19 rocm-device-libs libclc-19");
}
