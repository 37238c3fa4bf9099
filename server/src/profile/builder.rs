//! Adds up what a reader finds, within a bound on memory.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counts::{Counts, Event, EventId, Inlined, Role};
use super::problem::{Gap, Problem, Result};
use super::recorded::{Profile, ProfiledFile, ProfiledFunction, Quote, Tool, plain_name};
use crate::source::Line;

const MOST_BYTES: usize = 512 << 20;
const MOST_EVENTS: usize = 256;
/// What a place takes beside its counts and its text, and what its timeline can grow to.
const PLACE_BYTES: usize = 200;
const TIMELINE_BYTES: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct FunctionId(usize);

pub(super) struct Builder {
    profile: Profile,
    files: FxHashMap<String, usize>,
    functions: FxHashMap<(String, String), FunctionId>,
    bytes: usize,
}

impl Builder {
    pub fn new(tool: Tool) -> Builder {
        Builder::adding_to(Profile {
            tool,
            events: Default::default(),
            main: EventId::new(0),
            weight: EventId::new(0),
            total: Counts::default(),
            files: Vec::new(),
            functions: Vec::new(),
            gap: None,
        })
    }

    pub fn adding_to(profile: Profile) -> Builder {
        let paths = profile.files.iter().map(|file| file.path.clone());
        Builder {
            files: paths.zip(0..).collect(),
            functions: FxHashMap::default(),
            bytes: 0,
            profile,
        }
    }

    /// The first event is the main one, unless `set_main` says otherwise.
    pub fn event(&mut self, name: &str, role: Role) -> Result<EventId> {
        let events = &mut self.profile.events;
        match events.position(|event| event.name == name) {
            Some(known) => Ok(known),
            None if events.len() >= MOST_EVENTS => Err(Problem::TooManyPlaces),
            None => Ok(events.push(Event {
                name: name.into(),
                role,
            })),
        }
    }

    /// Shares are of `weight`.
    pub fn set_main(&mut self, main: EventId, weight: EventId) {
        (self.profile.main, self.profile.weight) = (main, weight);
    }

    pub fn set_gap(&mut self, gap: Gap) {
        self.profile.gap = Some(gap);
    }

    pub fn total(&self) -> &Counts {
        &self.profile.total
    }

    /// Counts something once in the total, and on its lines.
    pub fn add<'a>(
        &mut self,
        inline_stack: impl IntoIterator<Item = (&'a str, Line)>,
        counts: &Counts,
    ) -> Result<()> {
        self.profile.total.add(counts);
        self.add_to_lines(inline_stack, counts)
    }

    /// The stack has the innermost line first. Each file of it gets the counts on its own innermost
    /// line, so that the time in an inlined header also shows where the header is used.
    pub fn add_to_lines<'a>(
        &mut self,
        inline_stack: impl IntoIterator<Item = (&'a str, Line)>,
        counts: &Counts,
    ) -> Result<()> {
        // Each file has its innermost line, and the last of its lines that was met.
        let mut credited: SmallVec<[(usize, [Line; 2]); 4]> = SmallVec::new();
        for (path, line) in inline_stack.into_iter().filter(|_| !counts.is_empty()) {
            let file = self.file(path)?;
            if !self.profile.files[file].lines.contains_key(&line) {
                self.reserve_place(counts, 0)?;
            }
            let on_line = self.profile.files[file].lines.entry(line).or_default();
            let Some((_, inner)) = credited.iter_mut().find(|it| it.0 == file) else {
                on_line.add(counts);
                credited.push((file, [line; 2]));
                continue;
            };
            let known = on_line.inlined.len();
            on_line.add_inlined(Inlined {
                offsets: inner.map(|it| i64::from(it.index()) - i64::from(line.index())),
                weight: counts.get(self.profile.weight),
            });
            inner[0] = line;
            let added = on_line.inlined.len() - known;
            self.reserve(added * size_of::<Inlined>())?;
        }
        Ok(())
    }

    pub fn set_text(&mut self, path: &str, line: Line, text: &str) -> Result<()> {
        let file = self.file(path)?;
        match self.profile.files[file].texts.insert(line, text.into()) {
            Some(_) => Ok(()),
            None => self.reserve(PLACE_BYTES + text.len()),
        }
    }

    /// `symbol` is as the tool gives it, and must tell the functions of one object apart.
    pub fn function(&mut self, object: &str, symbol: &str) -> Result<FunctionId> {
        let key = (object.to_owned(), symbol.to_owned());
        if let Some(&known) = self.functions.get(&key) {
            return Ok(known);
        }
        self.reserve(PLACE_BYTES + 2 * (object.len() + symbol.len()))?;
        let id = FunctionId(self.profile.functions.len());
        self.profile.functions.push(ProfiledFunction {
            name: plain_name(symbol),
            object: object.into(),
            has_addresses: true,
            ..ProfiledFunction::default()
        });
        self.functions.insert(key, id);
        Ok(id)
    }

    /// From here on, the function's addresses only give the order of its instructions.
    pub fn forget_addresses(&mut self, function: FunctionId) {
        self.profile.functions[function.0].has_addresses = false;
    }

    /// `text` is empty if the tool does not show the instruction.
    pub fn add_to_instruction(
        &mut self,
        function: FunctionId,
        address: u64,
        text: &str,
        counts: &Counts,
    ) -> Result<()> {
        let word = text.split_whitespace().next().unwrap_or_default();
        if !self.profile.functions[function.0]
            .instructions
            .contains_key(&address)
        {
            self.reserve_place(counts, word.len())?;
        }
        let known = self.profile.functions[function.0]
            .instructions
            .entry(address);
        known
            .or_insert_with(|| (word.into(), Counts::default()))
            .1
            .add(counts);
        Ok(())
    }

    pub fn add_quote(&mut self, function: FunctionId, quote: Quote) -> Result<()> {
        self.reserve_place(&quote.counts, quote.text.len())?;
        self.profile.functions[function.0].quotes.push(quote);
        Ok(())
    }

    /// A reader calls this for what it keeps by itself.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        (self.bytes <= MOST_BYTES)
            .then_some(())
            .ok_or(Problem::TooManyPlaces)
    }

    pub fn reserve_place(&mut self, counts: &Counts, text_bytes: usize) -> Result<()> {
        let timeline = if counts.timeline.is_empty() {
            0
        } else {
            TIMELINE_BYTES
        };
        self.reserve(PLACE_BYTES + 8 * self.profile.events.len() + timeline + text_bytes)
    }

    pub fn finish(mut self) -> Result<Profile> {
        let profile = &mut self.profile;
        if profile.total.get(profile.weight) == 0.0 {
            let counted = profile
                .events
                .indices()
                .find(|&event| profile.total.get(event) > 0.0);
            profile.main = counted.ok_or(Problem::NoCounts)?;
            profile.weight = profile.main;
        }
        let has_lines =
            !profile.files.is_empty() || profile.functions.iter().any(|it| !it.quotes.is_empty());
        if !has_lines {
            profile.gap.get_or_insert(Gap::NoLineTable(None));
        }
        Ok(self.profile)
    }

    fn file(&mut self, path: &str) -> Result<usize> {
        if let Some(&known) = self.files.get(path) {
            return Ok(known);
        }
        self.reserve(PLACE_BYTES + 2 * path.len())?;
        self.files.insert(path.into(), self.profile.files.len());
        self.profile.files.push(ProfiledFile {
            path: path.into(),
            ..ProfiledFile::default()
        });
        Ok(self.profile.files.len() - 1)
    }
}

/// Reads `FILE:LINE`.
pub(super) fn file_and_line(text: &str) -> Option<(&str, Line)> {
    let (path, number) = text.trim().rsplit_once(':')?;
    let line = Line::from_number(number.parse().ok()?)?;
    (!matches!(path, "" | "??")).then_some((path, line))
}
