//! What an ISA tells the generator.

pub use kernel_lens::engine::Role;

pub struct Isa {
    /// The folder in `server/models`.
    pub folder: &'static str,
    pub triple: &'static str,
    pub forms: Vec<Form>,
    /// The keys of plain loads and stores. Their ports are the core's memory ports.
    pub memory_probes: &'static [&'static str],
    /// LLVM's disassembler takes every extension on every core, so what it refuses is new to LLVM
    /// rather than missing from the core.
    pub decodes_everything: bool,
}

#[derive(Clone, Default)]
pub struct Form {
    /// `mnemonic operand,operand tag tag`, destination first.
    pub key: String,
    /// For users: what a core needs in order to have it.
    pub extension: String,
    /// The LLVM features that it needs.
    pub needs: Vec<String>,
    /// For the ISA's adapter in the server.
    pub details: String,
    /// A sample encoding, whose operands are distinct registers.
    pub bytes: Vec<u8>,
    /// The sample's registers by LLVM's names.
    pub registers: Vec<(String, Role)>,
    pub loads: bool,
    pub stores: bool,
    /// The key of the form with a register in place of memory, which gives the operation's latency.
    pub twin: Option<String>,
    /// The key of a plain load of the same width, which gives the load's latency.
    pub plain_load: Option<String>,
    /// The key of a form that does the same operation and is never slower. LLVM's models miss some
    /// forms and give them a default, which shows as a latency below this one's.
    pub stand_in: Option<String>,
}

impl Form {
    /// The roles of a register, or of a tuple such as `Q1_Q2`.
    pub fn roles(&self, register: &str) -> Vec<Role> {
        let named = |name: &str| name == register || register.split('_').any(|part| part == name);
        self.registers
            .iter()
            .filter(|(name, _)| named(name))
            .map(|&(_, role)| role)
            .collect()
    }
}
