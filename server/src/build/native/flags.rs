//! The flags that decide the code, in gcc's spelling for every compiler.

use super::compiler::Family;
use crate::asm::Isa;
use crate::config::Settings;

/// The same flags in rustc's spelling and in gcc's.
const SPELLINGS: [(&str, &str); 2] = [("-Copt-level=", "-O"), ("-Ctarget-cpu=", "-march=")];

/// A project's flags for its GPU kernels also reach its host code.
const FOR_GPUS: &str = "-cl- -fcuda- -fgpu- -fhip- -foffload- -fno-cuda- -fno-gpu- -fno-hip- \
    -fno-offload- -mamdgpu- -mcumode -mno-cumode -mwavefrontsize -mno-wavefrontsize -mxnack \
    -munsafe-fp-atomics -mcode-object- -Xptxas -Xcuda-ptxas --use_fast_math -use_fast_math \
    --expt- --extended-lambda --maxrregcount -maxrregcount";

#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    /// They are without the defines and the include folders.
    pub words: Vec<String>,
    /// The user's flags do not optimise, so those of a release build took their place.
    pub is_release_assumed: bool,
}

impl Flags {
    pub fn of(settings: &Settings) -> Flags {
        let mut words = Vec::new();
        let mut given = settings.flags.iter();
        while let Some(flag) = given.next() {
            let word = match flag.as_str() {
                "-C" => format!("-C{}", given.next().map_or("", String::as_str)),
                "-Xptxas" | "-Xcuda-ptxas" => given.next().map_or(flag, |_| flag).clone(),
                _ => flag.clone(),
            };
            let respelled = (SPELLINGS.iter())
                .find_map(|(rust, gcc)| Some([gcc, word.strip_prefix(rust)?].concat()));
            if !FOR_GPUS.split(' ').any(|start| word.starts_with(start)) {
                words.push(respelled.unwrap_or(word));
            }
        }
        let mut flags = Flags {
            words,
            is_release_assumed: false,
        };
        if matches!(flags.level(), None | Some("0" | "g")) {
            flags.words.retain(|word| !word.starts_with("-O"));
            flags.words.insert(0, "-O3".into());
            flags.is_release_assumed = true;
        }
        flags
    }

    /// Cargo's release profile is a better guess than ours.
    pub fn given_to(&self, family: Family) -> &[String] {
        &self.words[usize::from(self.is_release_assumed && family == Family::Cargo)..]
    }

    /// What follows the last `-O`.
    pub fn level(&self) -> Option<&str> {
        self.words.iter().rev().find_map(|it| it.strip_prefix("-O"))
    }

    /// The processor that the flags compile for, if they name one.
    pub fn processor(&self) -> Option<&str> {
        let mut words = self.words.iter().rev();
        words.find_map(|it| it.strip_prefix("-march=").or(it.strip_prefix("-mcpu=")))
    }

    /// The flag that compiles for a processor.
    pub fn for_processor(isa: Isa, name: &str) -> String {
        match isa {
            Isa::X86 => format!("-march={name}"),
            _ => format!("-mcpu={name}"),
        }
    }

    /// Gives a flag as rustc spells it, or `None` for one that only C compilers know.
    pub fn for_rustc(word: &str) -> Option<String> {
        let word = match word {
            "-O" | "-Ofast" => "-O3".into(),
            _ => word.replace("-mcpu=", "-march="),
        };
        let respelled = (SPELLINGS.iter())
            .find_map(|(rust, gcc)| Some([rust, word.strip_prefix(gcc)?].concat()));
        let is_for_c = ["-f", "-m", "-std=", "-W", "-w", "-U"].map(|it| word.starts_with(it));
        respelled.or((!is_for_c.contains(&true)).then_some(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(words: &str) -> Flags {
        Flags::of(&Settings {
            flags: words.split_whitespace().map(String::from).collect(),
            ..Settings::default()
        })
    }

    #[test]
    fn a_build_that_does_not_optimise_becomes_a_release_build() {
        for words in ["", "-O0", "-O2 -Og", "-C opt-level=0"] {
            let flags = flags(words);
            assert!(
                flags.is_release_assumed && flags.words == ["-O3"],
                "{words}"
            );
        }
        let flags = flags("-O2 -cl-fast-relaxed-math -C target-cpu=znver3");
        assert!(!flags.is_release_assumed);
        assert_eq!(flags.words, ["-O2", "-march=znver3"]);
    }
}
