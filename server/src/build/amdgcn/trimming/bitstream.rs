//! LLVM's bitstream, the container of bitcode: nested blocks of records, which are lists of numbers.
//! It is described at <https://llvm.org/docs/BitCodeFormat.html>. Reading gives `None` for all that
//! is malformed.

use std::rc::Rc;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
/// Entries outside any block start with this many bits, which is enough for the four kinds above.
const LEAST_WIDTH: u32 = 2;
const SIX_BIT_LETTERS: &[u8; 64] =
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// A block that is still unread. Its content starts and ends on a word, so it can be copied as is.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub id: u64,
    /// How many bits start each of its entries.
    width: u32,
    content: &'a [u8],
}

pub(super) struct Record<'a> {
    pub code: u64,
    pub operands: Vec<u64>,
    pub blob: &'a [u8],
}

pub(super) enum Entry<'a> {
    Block(Block<'a>),
    Record(Record<'a>),
    End,
}

/// The layout of a kind of record, which saves bits.
pub(super) type Abbreviation = Rc<[Field]>;

#[derive(Clone, Copy)]
pub(super) enum Field {
    Literal(u64),
    Fixed(u32),
    /// A number in chunks of this many bits, of which the highest says that more follow.
    Variable(u32),
    /// Its elements are as the next field says.
    Array,
    Letter,
    Blob,
}

pub(super) struct Reader<'a> {
    block: Block<'a>,
    bit: usize,
    pub abbreviations: Vec<Abbreviation>,
}

impl<'a> Block<'a> {
    /// What a file has after its magic number.
    pub fn outermost(content: &'a [u8]) -> Block<'a> {
        Block {
            id: u64::MAX,
            width: LEAST_WIDTH,
            content,
        }
    }

    /// `abbreviations` are those that the file defines for all blocks of this kind.
    pub fn read(self, abbreviations: &[Abbreviation]) -> Reader<'a> {
        Reader {
            block: self,
            bit: 0,
            abbreviations: abbreviations.to_vec(),
        }
    }
}

impl<'a> Reader<'a> {
    pub fn next_entry(&mut self) -> Option<Entry<'a>> {
        loop {
            match self.fixed(self.block.width)? {
                END_BLOCK => return Some(Entry::End),
                ENTER_BLOCK => {
                    let (id, width) = (self.variable(8)?, self.width(4)?);
                    self.bit = self.bit.next_multiple_of(32);
                    let words = self.fixed(32)?;
                    let content = self.bytes(4 * words)?;
                    let block = Block { id, width, content };
                    return (width >= LEAST_WIDTH).then_some(Entry::Block(block));
                }
                DEFINE_ABBREVIATION => {
                    let fields = (0..self.count(5)?).map(|_| self.field());
                    let abbreviation = fields.collect::<Option<_>>()?;
                    self.abbreviations.push(abbreviation);
                }
                PLAIN_RECORD => {
                    let (code, count) = (self.variable(6)?, self.count(6)?);
                    let mut operands = Vec::with_capacity(count);
                    for _ in 0..count {
                        operands.push(self.variable(6)?);
                    }
                    let blob = &[];
                    return Some(Entry::Record(Record {
                        code,
                        operands,
                        blob,
                    }));
                }
                id => {
                    let fields = self.abbreviations.get(id as usize - 4)?.clone();
                    return self.abbreviated(&fields).map(Entry::Record);
                }
            }
        }
    }

    fn abbreviated(&mut self, fields: &[Field]) -> Option<Record<'a>> {
        let mut fields = fields.iter().copied();
        let mut record = Record {
            code: self.scalar(fields.next()?)?,
            operands: Vec::new(),
            blob: &[],
        };
        while let Some(field) = fields.next() {
            match field {
                Field::Array => {
                    let element = fields.next()?;
                    for _ in 0..self.count(6)? {
                        record.operands.push(self.scalar(element)?);
                    }
                }
                Field::Blob => {
                    let length = self.variable(6)?;
                    record.blob = self.bytes(length)?;
                }
                _ => record.operands.push(self.scalar(field)?),
            }
        }
        Some(record)
    }

    fn field(&mut self) -> Option<Field> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Field::Literal);
        }
        match self.fixed(3)? {
            1 => self.width(5).map(Field::Fixed),
            2 => self.width(5).map(Field::Variable),
            3 => Some(Field::Array),
            4 => Some(Field::Letter),
            5 => Some(Field::Blob),
            _ => None,
        }
    }

    fn scalar(&mut self, field: Field) -> Option<u64> {
        match field {
            Field::Literal(value) => Some(value),
            Field::Fixed(0) | Field::Variable(0) => Some(0),
            Field::Fixed(bits) => self.fixed(bits),
            Field::Variable(bits) => self.variable(bits),
            Field::Letter => Some(SIX_BIT_LETTERS[self.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => None,
        }
    }

    /// A number of bits for `fixed` or `variable`.
    fn width(&mut self, bits: u32) -> Option<u32> {
        self.variable(bits)
            .filter(|&width| width <= 32)
            .map(|width| width as u32)
    }

    /// The length of a list, which cannot have more elements than there are bits left.
    fn count(&mut self, bits: u32) -> Option<usize> {
        let count = usize::try_from(self.variable(bits)?).ok()?;
        (count <= 8 * self.block.content.len() - self.bit).then_some(count)
    }

    /// Bytes that start and end on a word.
    fn bytes(&mut self, length: u64) -> Option<&'a [u8]> {
        let rest = self
            .block
            .content
            .get(self.bit.next_multiple_of(32) / 8..)?;
        let bytes = rest.get(..length.try_into().ok()?)?;
        self.bit = (self.bit.next_multiple_of(32) + 8 * bytes.len()).next_multiple_of(32);
        Some(bytes)
    }

    fn variable(&mut self, bits: u32) -> Option<u64> {
        let (more, mut value, mut shift) = (1 << (bits - 1), 0, 0);
        loop {
            let chunk = self.fixed(bits)?;
            value |= (chunk & (more - 1)).checked_shl(shift)?;
            if chunk & more == 0 {
                return Some(value);
            }
            shift += bits - 1;
        }
    }

    fn fixed(&mut self, bits: u32) -> Option<u64> {
        let (rest, skipped) = (self.block.content.get(self.bit / 8..)?, self.bit % 8);
        let word = match rest.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None if 8 * rest.len() < skipped + bits as usize => return None,
            None => (rest.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        self.bit += bits as usize;
        Some(word >> skipped & ((1 << bits) - 1))
    }
}

/// Writes the entries of one block, with no abbreviations.
#[derive(Default)]
pub(super) struct Writer {
    bytes: Vec<u8>,
    /// The bits that do not yet fill a word, and how many they are.
    pending: (u64, u32),
}

impl Writer {
    pub fn record(&mut self, code: u64, operands: &[u64]) {
        self.fixed(PLAIN_RECORD, LEAST_WIDTH);
        for &number in [code, operands.len() as u64].iter().chain(operands) {
            self.variable(number, 6);
        }
    }

    pub fn block(&mut self, block: Block) {
        self.fixed(ENTER_BLOCK, LEAST_WIDTH);
        self.variable(block.id, 8);
        self.variable(block.width.into(), 4);
        self.fill_word();
        self.fixed(block.content.len() as u64 / 4, 32);
        self.bytes.extend(block.content);
    }

    /// Ends what `inner` has written, and adds it as a block.
    pub fn enclose(&mut self, id: u64, mut inner: Writer) {
        inner.fixed(END_BLOCK, LEAST_WIDTH);
        let content = &inner.finish();
        self.block(Block {
            id,
            ..Block::outermost(content)
        });
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.fill_word();
        self.bytes
    }

    fn fill_word(&mut self) {
        self.fixed(0, (32 - self.pending.1) % 32);
    }

    fn variable(&mut self, mut value: u64, bits: u32) {
        let more = 1 << (bits - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, bits);
            value >>= bits - 1;
        }
        self.fixed(value, bits);
    }

    fn fixed(&mut self, value: u64, bits: u32) {
        let (word, count) = (
            self.pending.0 | value << self.pending.1,
            self.pending.1 + bits,
        );
        self.pending = (word, count);
        if count >= 32 {
            self.bytes.extend((word as u32).to_le_bytes());
            self.pending = (word >> 32, count - 32);
        }
    }
}
