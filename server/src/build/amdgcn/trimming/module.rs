//! A module of LLVM bitcode, as far as is needed to tell which function calls which, and to write
//! it again with only some of them. The numbers here are those of LLVM's `LLVMBitCodes.h`.

use super::bitstream::{Abbreviation, Block, Entry, Record, Writer};

const MAGIC: &[u8] = b"BC\xC0\xDE";

mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const BODY_OFFSETS: u64 = 14;
    pub const TYPES: u64 = 17;
    pub const STRINGS: u64 = 23;
}

mod in_module {
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const PLACE_OF_BODY_OFFSETS: u64 = 13;
    pub const ALIAS: u64 = 14;
}

mod in_types {
    pub const VOID: u64 = 2;
    pub const INTEGER: u64 = 7;
    pub const FUNCTION: u64 = 21;
    /// These are the count of types, and the name of the next one.
    pub const NO_TYPE: [u64; 2] = [1, 19];
}

mod in_function {
    pub const CALL: u64 = 34;
    /// The bit of a call's second operand that says that flags for fast maths follow.
    pub const HAS_MATH_FLAGS: u64 = 1 << 17;
    /// These are the count of basic blocks, branches, returns, stores, fences, bundles of operands,
    /// and debug information.
    pub const WITHOUT_VALUE: [u64; 17] = [
        1, 10, 11, 12, 15, 33, 35, 36, 44, 45, 55, 60, 61, 62, 63, 64, 65,
    ];
}

/// In a block of constants, this record gives the type of those that follow.
const SET_TYPE: u64 = 1;

pub(super) struct Module<'a> {
    identification: Block<'a>,
    strings: Block<'a>,
    entries: Vec<Entry<'a>>,
    /// Code refers to a global by its index here.
    pub globals: Vec<Global<'a>>,
    types: Vec<Record<'a>>,
    /// How many values there are outside functions, whose own values are numbered after them.
    value_count: usize,
    function_abbreviations: Vec<Abbreviation>,
    constant_abbreviations: Vec<Abbreviation>,
}

pub(super) struct Trimmed<'a> {
    pub bitcode: Vec<u8>,
    /// The names that it leaves to other libraries.
    pub needs: Vec<&'a [u8]>,
}

pub(super) struct Global<'a> {
    pub name: &'a [u8],
    kind: Kind<'a>,
}

enum Kind<'a> {
    Variable {
        is_defined: bool,
    },
    Function {
        signature: u64,
        body: Option<Block<'a>>,
    },
    Alias {
        of: usize,
    },
}

impl Global<'_> {
    pub fn is_defined(&self) -> bool {
        match self.kind {
            Kind::Variable { is_defined } => is_defined,
            Kind::Function { body, .. } => body.is_some(),
            Kind::Alias { .. } => true,
        }
    }
}

impl<'a> Module<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Module<'a>> {
        let mut file = Block::outermost(bytes.strip_prefix(MAGIC)?).read(&[]);
        let mut next_block = |id| loop {
            match file.next_entry()? {
                Entry::Block(block) if block.id == id => return Some(block),
                _ => {}
            }
        };
        let (identification, content) = (
            next_block(block::IDENTIFICATION)?,
            next_block(block::MODULE)?,
        );
        let strings = next_block(block::STRINGS)?;
        let entries = read(content, &[])?;
        let mut module = Module {
            identification,
            strings,
            globals: globals(&entries, records(strings, &[])?.first()?.blob)?,
            entries: Vec::new(),
            types: Vec::new(),
            value_count: 0,
            function_abbreviations: Vec::new(),
            constant_abbreviations: Vec::new(),
        };
        module.value_count = module.globals.len();
        for inner in blocks(&entries) {
            match inner.id {
                block::INFO => module.read_abbreviations(inner)?,
                block::TYPES => module.types = records(inner, &[])?,
                block::CONSTANTS => module.value_count += module.count_constants(inner)?,
                _ => {}
            }
        }
        module
            .types
            .retain(|record| !in_types::NO_TYPE.contains(&record.code));
        Some(Module { entries, ..module })
    }

    /// The bitcode with only the variables, the functions whose names are wanted, and all that
    /// those call. Each other function becomes a variable with no name and no definition, which
    /// holds its number, so that the code that stays needs no change.
    pub fn trimmed(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Option<Trimmed<'a>> {
        let is_kept = self.reached_from(|global| match global.kind {
            Kind::Variable { .. } => true,
            _ => global.is_defined() && !global.name.is_empty() && is_wanted(global.name),
        })?;
        let any_type = self
            .types
            .iter()
            .position(|it| it.code == in_types::INTEGER)?;
        // Its fields are the name's place and length, the type, and the flag that the type is the
        // content's own. The initial value, the linkage, the alignment and the section stay 0.
        let placeholder = [0, 0, any_type as u64, 2, 0, 0, 0, 0];
        let mut globals = self.globals.iter().zip(&is_kept);
        let has_body =
            |(it, _): &(&Global, _)| matches!(it.kind, Kind::Function { body: Some(_), .. });
        let mut with_bodies = globals.clone().filter(has_body);
        let mut content = Writer::default();
        for entry in &self.entries {
            match entry {
                // Without these offsets, which would now be wrong, LLVM finds the bodies by their order.
                Entry::Record(it) if it.code == in_module::PLACE_OF_BODY_OFFSETS => {}
                Entry::Block(it) if it.id == block::BODY_OFFSETS => {}
                Entry::Record(it) if is_global(it) && !globals.next()?.1 => {
                    content.record(in_module::VARIABLE, &placeholder);
                }
                Entry::Block(it) if it.id == block::FUNCTION && !with_bodies.next()?.1 => {}
                Entry::Record(it) => content.record(it.code, &it.operands),
                Entry::Block(it) => content.block(*it),
                Entry::End => {}
            }
        }
        let mut file = Writer::default();
        file.block(self.identification);
        file.enclose(block::MODULE, content);
        file.block(self.strings);
        let kept = self.globals.iter().zip(is_kept).filter(|it| it.1);
        let undefined = kept.filter(|(global, _)| !global.is_defined());
        Some(Trimmed {
            bitcode: [MAGIC, &file.finish()].concat(),
            needs: undefined.map(|(global, _)| global.name).collect(),
        })
    }

    /// Says of each global whether it is a root, or is called from one, directly or not.
    fn reached_from(&self, is_root: impl Fn(&Global) -> bool) -> Option<Vec<bool>> {
        let mut is_reached = vec![false; self.globals.len()];
        let mut waiting =
            Vec::from_iter((0..is_reached.len()).filter(|&it| is_root(&self.globals[it])));
        while let Some(index) = waiting.pop() {
            if !std::mem::replace(is_reached.get_mut(index)?, true) {
                match self.globals[index].kind {
                    Kind::Function {
                        signature,
                        body: Some(body),
                    } => {
                        waiting.extend(self.callees(signature, body)?);
                    }
                    Kind::Alias { of } => waiting.push(of),
                    _ => {}
                }
            }
        }
        Some(is_reached)
    }

    /// A call names its function by how many values back that is, so the values must be counted.
    /// A call that then fits no function's signature shows a wrong count, and gives `None`.
    fn callees(&self, signature: u64, body: Block) -> Option<Vec<usize>> {
        let mut value_count = self.value_count + self.signature(signature)?.0;
        let mut callees = Vec::new();
        for entry in read(body, &self.function_abbreviations)? {
            match entry {
                Entry::Block(it) if it.id == block::CONSTANTS => {
                    value_count += self.count_constants(it)?
                }
                Entry::Record(call) if call.code == in_function::CALL => {
                    let has_flags = call.operands.get(1)? & in_function::HAS_MATH_FLAGS != 0;
                    let &[expected, back] = call
                        .operands
                        .get(2 + usize::from(has_flags)..)?
                        .first_chunk()?;
                    let callee = value_count.checked_sub(back.try_into().ok()?)?;
                    match self.globals.get(callee).map(|it| &it.kind) {
                        Some(Kind::Variable { .. }) => return None,
                        Some(Kind::Function { signature, .. }) if *signature != expected => {
                            return None;
                        }
                        Some(_) => callees.push(callee),
                        // It is inline assembly.
                        None => {}
                    }
                    value_count += usize::from(self.signature(expected)?.1);
                }
                Entry::Record(it) => {
                    value_count += usize::from(!in_function::WITHOUT_VALUE.contains(&it.code))
                }
                _ => {}
            }
        }
        Some(callees)
    }

    /// How many parameters a function of this type has, and whether it gives a value.
    fn signature(&self, number: u64) -> Option<(usize, bool)> {
        let of = |number: u64| self.types.get(usize::try_from(number).ok()?);
        let function = of(number).filter(|it| it.code == in_types::FUNCTION)?;
        let ([_is_variadic, result], parameters) = function.operands.split_first_chunk()?;
        Some((parameters.len(), of(*result)?.code != in_types::VOID))
    }

    fn count_constants(&self, constants: Block) -> Option<usize> {
        let all = records(constants, &self.constant_abbreviations)?;
        Some(all.iter().filter(|it| it.code != SET_TYPE).count())
    }

    /// Each record of the block names a kind of block, to which the abbreviations after it belong.
    fn read_abbreviations(&mut self, info: Block) -> Option<()> {
        let (mut reader, mut kind) = (info.read(&[]), None);
        loop {
            let entry = reader.next_entry()?;
            let defined = std::mem::take(&mut reader.abbreviations);
            match kind {
                Some(block::FUNCTION) => self.function_abbreviations.extend(defined),
                Some(block::CONSTANTS) => self.constant_abbreviations.extend(defined),
                _ => {}
            }
            match entry {
                Entry::Record(record) => kind = record.operands.first().copied(),
                _ => return Some(()),
            }
        }
    }
}

fn is_global(record: &Record) -> bool {
    [in_module::VARIABLE, in_module::FUNCTION, in_module::ALIAS].contains(&record.code)
}

/// The bodies of functions come in the order of the functions' records.
fn globals<'a>(entries: &[Entry<'a>], strings: &'a [u8]) -> Option<Vec<Global<'a>>> {
    let mut bodies = blocks(entries).filter(|it| it.id == block::FUNCTION);
    let mut globals = Vec::new();
    for entry in entries {
        if let Entry::Record(record) = entry
            && is_global(record)
        {
            let &[start, length, signature, _, detail] = record.operands.first_chunk()?;
            let kind = match record.code {
                in_module::VARIABLE => Kind::Variable {
                    is_defined: detail != 0,
                },
                in_module::ALIAS => Kind::Alias {
                    of: detail as usize,
                },
                _ if detail == 0 => Kind::Function {
                    signature,
                    body: Some(bodies.next()?),
                },
                _ => Kind::Function {
                    signature,
                    body: None,
                },
            };
            let name = strings.get(start as usize..)?.get(..length as usize)?;
            globals.push(Global { name, kind });
        }
    }
    Some(globals)
}

fn read<'a>(block: Block<'a>, abbreviations: &[Abbreviation]) -> Option<Vec<Entry<'a>>> {
    let (mut reader, mut entries) = (block.read(abbreviations), Vec::new());
    loop {
        match reader.next_entry()? {
            Entry::End => return Some(entries),
            entry => entries.push(entry),
        }
    }
}

fn records<'a>(block: Block<'a>, abbreviations: &[Abbreviation]) -> Option<Vec<Record<'a>>> {
    let record = |entry| match entry {
        Entry::Record(record) => Some(record),
        _ => None,
    };
    Some(
        read(block, abbreviations)?
            .into_iter()
            .filter_map(record)
            .collect(),
    )
}

fn blocks<'a>(entries: &[Entry<'a>]) -> impl Iterator<Item = Block<'a>> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Block(block) => Some(*block),
        _ => None,
    })
}
