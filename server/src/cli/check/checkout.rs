//! Paths as code hosts match them: from the root of the checkout.

use std::path::{Path, PathBuf};

use crate::cli::files;

/// The roots that a path may start at, the best first.
pub(super) struct Checkout(Vec<PathBuf>);

impl Checkout {
    /// A step of a workflow may run in any folder, and a container may have the checkout elsewhere.
    pub fn find() -> Checkout {
        let named = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
        let roots = named.into_iter().chain([".".into()]);
        Checkout(roots.filter_map(|root| root.canonicalize().ok()).collect())
    }

    /// The path of a file outside the checkout is absolute.
    pub fn path_of(&self, path: &str) -> String {
        let path = Path::new(path);
        let (Ok(folder), Some(name), true) =
            (files::folder_of(path), path.file_name(), path.is_file())
        else {
            return path.display().to_string();
        };
        let real = folder.join(name);
        let inside = self.0.iter().find_map(|root| real.strip_prefix(root).ok());
        inside.unwrap_or(&real).display().to_string()
    }
}
