//! The `kernel-lens` program: a language server and a command-line tool.

fn main() -> std::process::ExitCode {
    kernel_lens::cli::run()
}
