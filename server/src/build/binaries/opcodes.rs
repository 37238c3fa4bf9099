//! The little that is read of NVIDIA's instructions without nvdisasm. From Volta on, each has 16
//! bytes and starts with its opcode.

const FIRST_READABLE_CAPABILITY: u32 = 70;
const OPCODE_BITS: u128 = 0x1ff;
const STORE_LOCAL: u128 = 0x187;
/// `LDS`, `STS`, `ATOMS` in its two forms, and `LDSM`.
const SHARED_ACCESSES: [u128; 5] = [0x184, 0x188, 0x18c, 0x18d, 0x03b];
/// The kind of annotation that marks a spill or a reload.
const SPILL_OR_RELOAD: u32 = 1;

/// A kernel's instructions, unless they are of an older GPU.
pub(super) struct Code<'a>(Option<&'a [[u8; 16]]>);

impl<'a> Code<'a> {
    pub fn new(bytes: &'a [u8], capability: Option<u32>) -> Code<'a> {
        Code((capability >= Some(FIRST_READABLE_CAPABILITY)).then_some(bytes.as_chunks().0))
    }

    /// The registers that the marked stores write, which ptxas prints as bytes of spill stores.
    /// `marks` has a kind and an offset for each annotation.
    pub fn spilled_registers(&self, marks: &[u32]) -> Option<u32> {
        let registers = |&[kind, offset]: &[u32; 2]| {
            // Another kind may have another length, so what follows it cannot be read.
            let bytes = self
                .0?
                .get(offset as usize / 16)
                .filter(|_| kind == SPILL_OR_RELOAD)?;
            let instruction = u128::from_le_bytes(*bytes);
            Some(match (instruction & OPCODE_BITS, instruction >> 73 & 7) {
                (STORE_LOCAL, 6) => 4,
                (STORE_LOCAL, 5) => 2,
                (STORE_LOCAL, _) => 1,
                _ => 0,
            })
        };
        marks.as_chunks().0.iter().map(registers).sum()
    }

    pub fn may_use_shared_memory(&self) -> bool {
        let is_access = |bytes: &[u8; 16]| {
            SHARED_ACCESSES.contains(&(u128::from_le_bytes(*bytes) & OPCODE_BITS))
        };
        self.0.is_none_or(|code| code.iter().any(is_access))
    }
}
