//! The layout of `perf.data`, as a file and as `perf record -o -` writes it.
//!
//! The crate `linux-perf-data` reserves memory for any size that a file claims, which a damaged file
//! turns into an abort. So only the records are left to a crate, and every size here is checked.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use byteorder::{LittleEndian, ReadBytesExt};
use linux_perf_event_reader::constants::PERF_RECORD_MISC_MMAP_BUILD_ID;
use linux_perf_event_reader::{
    Endianness, PerfEventAttr, PerfEventHeader, RawData, RawEventRecord, RecordParseInfo,
    RecordType, SampleFormat,
};
use rustc_hash::FxHashMap;

use crate::profile::problem::{DAMAGED, Problem, Result};

pub(super) const MAGIC: &[u8] = b"PERFILE2";
pub(super) const BIG_ENDIAN_MAGIC: &[u8] = b"2ELIFREP";
const PIPE_HEADER_BYTES: u64 = 16;
const MOST_SECTION_BYTES: u64 = 16 << 20;
const MOST_EVENTS: usize = 128;
const MOST_IDS: usize = 1 << 20;

const FEATURE_BUILD_IDS: u64 = 2;
const FEATURE_EVENT_NAMES: u64 = 12;

/// The kinds of records that perf adds to the kernel's.
const FIRST_OWN_RECORD: u32 = 64;
const RECORD_ATTRIBUTES: u32 = 64;
const RECORD_TRACING_DATA: u32 = 66;
const RECORD_AUXILIARY_TRACE: u32 = 71;
const RECORD_FEATURE: u32 = 80;
const RECORDS_COMPRESSED: [u32; 2] = [81, 83];

pub(super) struct Container<R> {
    input: BufReader<R>,
    /// Where the records are in the file.
    records: std::ops::Range<u64>,
    layouts: Vec<RecordParseInfo>,
    /// Each event's index, by the ids that its records carry.
    events: FxHashMap<u64, usize>,
    pub event_names: Vec<String>,
    pub build_ids: FxHashMap<Vec<u8>, Vec<u8>>,
}

impl<R: Read + Seek> Container<R> {
    pub fn open(mut input: BufReader<R>) -> Result<Container<R>> {
        if input.fill_buf()?.starts_with(BIG_ENDIAN_MAGIC) {
            return Err(Problem::BigEndianPerfData);
        }
        let length = input.seek(SeekFrom::End(0))?;
        let mut container = Container {
            input,
            records: PIPE_HEADER_BYTES..length,
            layouts: Vec::new(),
            events: FxHashMap::default(),
            event_names: Vec::new(),
            build_ids: FxHashMap::default(),
        };
        if container.words_at(MAGIC.len() as u64)? != [PIPE_HEADER_BYTES] {
            container.read_header()?;
        }
        Ok(container)
    }

    fn read_header(&mut self) -> Result<()> {
        let [
            entry_bytes,
            attributes,
            attributes_bytes,
            data,
            data_bytes,
            _,
            _,
            features,
        ] = self.words_at(16)?;
        let data_end = data.checked_add(data_bytes).ok_or(DAMAGED)?;
        // perf fills in the size when the recording ends.
        if data_bytes == 0 || data_end > self.records.end {
            return Err(Problem::CutOff);
        }
        let attributes = self.section([attributes, attributes_bytes])?;
        for entry in attributes.chunks((entry_bytes as usize).max(1)) {
            let (attribute, mut ids) = entry.split_at(entry.len().saturating_sub(16));
            let ids = self.section([
                ids.read_u64::<LittleEndian>()?,
                ids.read_u64::<LittleEndian>()?,
            ])?;
            self.add_event(attribute, &ids)?;
        }
        // A table after the records has a section for each feature whose bit is set.
        let present = (0..u64::BITS.into()).filter(|feature| features >> feature & 1 == 1);
        for (entry, feature) in (0..).zip(present) {
            let [offset, bytes] = self.words_at(data_end + 16 * entry)?;
            if offset.saturating_add(bytes) > self.records.end {
                return Err(Problem::CutOff);
            }
            if matches!(feature, FEATURE_BUILD_IDS | FEATURE_EVENT_NAMES) {
                let section = self.section([offset, bytes])?;
                self.read_feature(feature, &section).ok_or(DAMAGED)?;
            }
        }
        self.records = data..data_end;
        Ok(())
    }

    fn words_at<const COUNT: usize>(&mut self, offset: u64) -> Result<[u64; COUNT]> {
        let mut words = [0; COUNT];
        self.input.seek(SeekFrom::Start(offset))?;
        self.input.read_u64_into::<LittleEndian>(&mut words)?;
        Ok(words)
    }

    fn section(&mut self, [offset, bytes]: [u64; 2]) -> Result<Vec<u8>> {
        let mut section = vec![
            0;
            (bytes <= MOST_SECTION_BYTES)
                .then_some(bytes as usize)
                .ok_or(DAMAGED)?
        ];
        self.input.seek(SeekFrom::Start(offset))?;
        self.input.read_exact(&mut section)?;
        Ok(section)
    }

    fn add_event(&mut self, attribute: &[u8], ids: &[u8]) -> Result<()> {
        let (attribute, _) =
            PerfEventAttr::parse::<_, LittleEndian>(attribute).map_err(|_| DAMAGED)?;
        let mut layout = RecordParseInfo::new(&attribute, Endianness::LittleEndian);
        // All that is needed stands before a sample's fields of varying length, which stay unread.
        layout.sample_format &= SampleFormat::IDENTIFIER
            | SampleFormat::IP
            | SampleFormat::TID
            | SampleFormat::TIME
            | SampleFormat::ADDR
            | SampleFormat::ID
            | SampleFormat::STREAM_ID
            | SampleFormat::CPU
            | SampleFormat::PERIOD;
        let ids = ids.as_chunks().0.iter().map(|&id| u64::from_le_bytes(id));
        self.events.extend(ids.map(|id| (id, self.layouts.len())));
        self.layouts.push(layout);
        (self.layouts.len() <= MOST_EVENTS && self.events.len() <= MOST_IDS)
            .then_some(())
            .ok_or(Problem::TooManyPlaces)
    }

    fn read_feature(&mut self, feature: u64, mut bytes: &[u8]) -> Option<()> {
        let word = |bytes: &mut &[u8]| Some(bytes.read_u32::<LittleEndian>().ok()? as usize);
        let until_zero = |text: &[u8]| text.split(|&byte| byte == 0).next().map(<[u8]>::to_vec);
        if feature == FEATURE_EVENT_NAMES {
            let (count, attribute_bytes) = (word(&mut bytes)?, word(&mut bytes)?);
            self.event_names.clear();
            for _ in 0..count.min(MOST_EVENTS) {
                bytes = bytes.get(attribute_bytes..)?;
                let (ids, name_bytes) = (word(&mut bytes)?, word(&mut bytes)?);
                let name = until_zero(bytes.get(..name_bytes)?)?;
                self.event_names.push(String::from_utf8_lossy(&name).into());
                bytes = bytes.get(name_bytes + 8 * ids..)?;
            }
        }
        // An entry has a header, a process, 24 bytes that start with the id, and the path.
        while feature == FEATURE_BUILD_IDS && !bytes.is_empty() {
            let header = PerfEventHeader::parse::<_, LittleEndian>(bytes).ok()?;
            let entry = bytes.split_off(..usize::from(header.size))?;
            self.build_ids
                .insert(until_zero(entry.get(36..)?)?, entry[12..32].into());
        }
        Some(())
    }

    /// Hands over the kernel's records in the order of the file, each with the index of its event.
    pub fn each_record(
        &mut self,
        mut take: impl FnMut(usize, RawEventRecord) -> Result<()>,
    ) -> Result<()> {
        let learns_events = self.layouts.is_empty();
        let (mut offset, mut body) = (
            self.input.seek(SeekFrom::Start(self.records.start))?,
            Vec::new(),
        );
        while offset < self.records.end {
            let header = PerfEventHeader::parse::<_, LittleEndian>(&mut self.input)?;
            body.resize(
                usize::from(header.size)
                    .checked_sub(PerfEventHeader::STRUCT_SIZE)
                    .ok_or(DAMAGED)?,
                0,
            );
            self.input.read_exact(&mut body)?;
            offset += u64::from(header.size);
            let mut fields = body.as_slice();
            let payload_bytes = match header.type_ {
                RECORD_TRACING_DATA => fields.read_u32::<LittleEndian>()?.into(),
                RECORD_AUXILIARY_TRACE => fields.read_u64::<LittleEndian>()?,
                _ => 0,
            };
            match header.type_ {
                kind if RECORDS_COMPRESSED.contains(&kind) => {
                    return Err(Problem::CompressedPerfData);
                }
                _ if payload_bytes > 0 => {
                    offset = self
                        .input
                        .seek(SeekFrom::Start(offset.saturating_add(payload_bytes)))?
                }
                RECORD_ATTRIBUTES if learns_events => {
                    let length = body.get(4..).ok_or(DAMAGED)?.read_u32::<LittleEndian>()?;
                    let (attribute, ids) = body.split_at_checked(length as usize).ok_or(DAMAGED)?;
                    self.add_event(attribute, ids)?;
                }
                RECORD_FEATURE if learns_events => {
                    let feature = fields.read_u64::<LittleEndian>()?;
                    self.read_feature(feature, fields).ok_or(DAMAGED)?;
                }
                FIRST_OWN_RECORD.. => {}
                _ if has_overlong_build_id(&header, &body) => return Err(DAMAGED),
                kind => {
                    let record = |event: usize| {
                        let layout = *self.layouts.get(event).ok_or(DAMAGED)?;
                        Ok::<_, Problem>(RawEventRecord::new(
                            RecordType(kind),
                            header.misc,
                            RawData::Single(&body),
                            layout,
                        ))
                    };
                    let event = record(0)?
                        .id()
                        .and_then(|id| self.events.get(&id))
                        .map_or(0, |&event| event);
                    take(event, record(event)?)?;
                }
            }
        }
        (offset == self.records.end).then_some(()).ok_or(DAMAGED)
    }
}

/// The crate would panic on such a mapping.
fn has_overlong_build_id(header: &PerfEventHeader, body: &[u8]) -> bool {
    const PLACE_OF_LENGTH: usize = 32;
    const MOST_BYTES: u8 = 20;
    RecordType(header.type_) == RecordType::MMAP2
        && header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID != 0
        && body.get(PLACE_OF_LENGTH).is_some_and(|&it| it > MOST_BYTES)
}
