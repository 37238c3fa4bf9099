//! The text of `perf annotate`, with `--stdio` or `--stdio2`, or as its browser prints it.

use std::io::BufRead;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::asm::reader::{ListingRow as Row, listing_row};
use crate::asm::{self, Isa};
use crate::profile::builder::{Builder, FunctionId, file_and_line};
use crate::profile::counts::{Counts, Role, number};
use crate::profile::problem::{Problem, Result};
use crate::profile::recorded::{Profile, Quote, Tool};
use crate::profile::rows::each_line;
use crate::source::Line;

/// With `--print-line`, perf names the source line of an instruction above this percentage, unless
/// it is the line that it named last.
const LEAST_NAMED_PERCENT: f64 = 0.5;

macro_rules! pattern {
    ($text:literal) => {
        LazyLock::new(|| Regex::new($text).expect("the pattern is valid"))
    };
}

static HEADING: LazyLock<Regex> = pattern!(
    r"(?i)^\s*(Percent|Samples|Period)\s*(?:[|│].*?(?:Disassembly of (\S+) for (?:anon group \{ )?([^\s,]+)(?:.*\((\d+) samples)?.*)?)?$"
);
static BROWSER_HEADING: LazyLock<Regex> =
    pattern!(r"^Samples: .* of events? '(?:anon group \{ )?([^',\s]+)");
/// The figure of the first event, and what follows those of the others.
static MARGIN: LazyLock<Regex> =
    pattern!(r"^\s{0,12}(?:(\d+[.,]\d\d)%?(?:\s+\d+[.,]\d\d%?)*|(\d+)(?:\s+\d+)*\s+[:│|])(?:\s|$)");
/// The browser has no rule after its counts.
static BARE_COUNT: LazyLock<Regex> = pattern!(r"^\s{0,10}(\d{1,11})\s");

pub(in crate::profile) fn is_start_of(head: &str) -> bool {
    head.lines().take(400).any(|line| HEADING.is_match(line))
}

/// The counts in the margin of a document that is itself perf's listing, on its own lines.
pub(crate) fn read_listing(text: &str, path: &Path) -> Option<Profile> {
    let start = text.trim_ascii_start();
    let may_be = ["Percent", "Samples", "Period", "Sorted summary"]
        .iter()
        .any(|it| {
            start
                .get(..it.len())
                .is_some_and(|word| word.eq_ignore_ascii_case(it))
        });
    let mut reader = Reader::new(path);
    (may_be && is_start_of(text))
        .then(|| each_line(text.as_bytes(), |line| reader.read_line(line)).ok())??;
    let mut profile = reader.builder.finish().ok()?;
    // Each share is then of its own function, as it is in the margin.
    if reader.unweighted_functions > 1 {
        profile.total = Counts::of(profile.main, 100.0);
    }
    Some(profile)
}

pub(in crate::profile) fn read(input: impl BufRead, path: &Path) -> Result<Profile> {
    let mut reader = Reader::new(path);
    let ends_whole = each_line(input, |line| reader.read_line(line))?;
    if !ends_whole && reader.section.whole.is_some() && reader.section.percent_seen < 99.0 {
        return Err(Problem::CutOff);
    }
    if reader.unweighted_functions > 1 {
        return Err(Problem::PercentagesOfEachFunction);
    }
    reader.builder.finish()
}

/// What a heading says of the function below it.
#[derive(Default)]
struct Section {
    object: String,
    event: String,
    /// What 100% stands for. Without it, the margin's figures are taken as they are.
    whole: Option<f64>,
    percent_seen: f64,
    has_bare_counts: bool,
}

struct Function {
    id: FunctionId,
    instructions: u64,
    has_addresses: bool,
    /// The source line that was shown last, and the number of the first in its run of lines. perf
    /// gives that one the number of the last, which is the line that the instructions are of.
    source: Option<(String, Option<Line>)>,
    is_in_source_run: bool,
    named_line: Option<(String, Line)>,
}

struct Reader {
    builder: Builder,
    own_path: String,
    line: Line,
    section: Section,
    function: Option<Function>,
    /// The browser's own heading, which stands above that of the columns: the event, and whether
    /// percentages are of the whole recording.
    browser_heading: Option<(String, bool)>,
    /// How many functions have percentages of their own, with nothing to weigh them by.
    unweighted_functions: usize,
}

impl Reader {
    fn new(path: &Path) -> Reader {
        Reader {
            builder: Builder::new(Tool::Perf),
            own_path: path.to_string_lossy().into(),
            line: Line::FIRST,
            section: Section::default(),
            function: None,
            browser_heading: None,
            unweighted_functions: 0,
        }
    }

    fn read_line(&mut self, text: &str) -> Result<()> {
        self.read_row(text)?;
        self.line = self.line.next();
        Ok(())
    }

    fn read_row(&mut self, text: &str) -> Result<()> {
        if self.read_heading(text) || self.section.event.is_empty() {
            return Ok(());
        }
        let margin = if self.section.has_bare_counts {
            &BARE_COUNT
        } else {
            &MARGIN
        }
        .captures(text);
        let figure = margin
            .as_ref()
            .and_then(|it| number(&it.get(1).or(it.get(2))?.as_str().replace(',', ".")));
        let after_margin = &text[margin.map_or(0, |it| it[0].len())..];
        match listing_row(after_margin) {
            Row::Symbol { name, .. } => self.start_function(name),
            Row::Instruction {
                address,
                text: code,
                ..
            } if figure.is_some() || is_code(code) => {
                self.add_instruction(Some(address), code, text, figure)
            }
            Row::Other(code)
                if figure.is_some() || !text.trim_start().starts_with(':') && is_code(code) =>
            {
                self.add_instruction(None, code, text, figure)
            }
            Row::Other(source) => {
                self.note_source(source.trim(), text.trim_start().starts_with(':'));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn read_heading(&mut self, text: &str) -> bool {
        let is_global = text.contains("percent: global");
        let section = if let Some(found) = BROWSER_HEADING.captures(text) {
            // Its totals may be those of the function or of the recording, so they are of no use.
            self.browser_heading = Some((found[1].into(), is_global));
            Section::default()
        } else if let Some(found) = HEADING.captures(text) {
            let group = |index| found.get(index).map(|it| it.as_str());
            let unit = &*found[1].to_ascii_lowercase();
            let browser = self.browser_heading.take();
            let is_local =
                unit == "percent" && !is_global && !browser.as_ref().is_some_and(|it| it.1);
            let whole = group(4).and_then(number).filter(|_| is_local);
            let event = group(3)
                .or(browser.as_ref().map(|it| &*it.0))
                .unwrap_or("samples");
            self.unweighted_functions += usize::from(is_local && whole.is_none());
            Section {
                object: group(2).unwrap_or_default().into(),
                event: match unit {
                    _ if whole.is_some() || unit == "samples" => event.into(),
                    _ if is_local => format!("{event} percent of the function"),
                    _ => format!("{event} {unit}"),
                },
                whole,
                percent_seen: 0.0,
                has_bare_counts: unit != "percent" && !text.contains(['|', '│']),
            }
        } else if text.starts_with("Sorted summary") {
            Section::default()
        } else {
            return false;
        };
        (self.section, self.function) = (section, None);
        true
    }

    fn start_function(&mut self, name: &str) -> Result<()> {
        self.function = Some(Function {
            id: self.builder.function(&self.section.object, name)?,
            instructions: 0,
            has_addresses: true,
            source: None,
            is_in_source_run: false,
            named_line: None,
        });
        Ok(())
    }

    fn note_source(&mut self, source: &str, may_be_numbered: bool) {
        let Some(function) = self
            .function
            .as_mut()
            .filter(|_| !source.is_empty() && !source.ends_with("():"))
        else {
            return;
        };
        let (first_word, rest) = source.split_once(' ').unwrap_or((source, ""));
        let own_number = first_word
            .parse()
            .ok()
            .filter(|_| may_be_numbered)
            .and_then(Line::from_number);
        let run_number = function
            .source
            .take()
            .filter(|_| function.is_in_source_run)
            .and_then(|it| it.1);
        let text = if own_number.is_some() {
            rest.trim()
        } else {
            source
        };
        function.source = Some((text.into(), run_number.or(own_number)));
        function.is_in_source_run = true;
    }

    fn add_instruction(
        &mut self,
        address: Option<u64>,
        code: &str,
        row: &str,
        figure: Option<f64>,
    ) -> Result<()> {
        let (figure, section) = (figure.unwrap_or(0.0), &mut self.section);
        section.percent_seen += figure;
        let count = section
            .whole
            .map_or(figure, |whole| (figure * whole / 100.0).round());
        let counts = Counts::of(self.builder.event(&section.event, Role::None)?, count);
        self.builder.add([(&*self.own_path, self.line)], &counts)?;
        let Some(function) = &mut self.function else {
            return Ok(());
        };
        // The browser shows an offset only where a jump leads, and that is no address.
        if address.is_none() {
            self.builder.forget_addresses(function.id);
            function.has_addresses = false;
        }
        let key = address
            .filter(|_| function.has_addresses)
            .unwrap_or(function.instructions);
        (function.instructions, function.is_in_source_run) = (function.instructions + 1, false);
        self.builder
            .add_to_instruction(function.id, key, code, &counts)?;
        if let Some((path, line)) = row
            .rsplit_once("// ")
            .and_then(|(_, place)| file_and_line(place))
        {
            function.named_line = Some((path.into(), line));
        }
        match (&function.source, &function.named_line) {
            _ if counts.is_empty() => Ok(()),
            (Some((text, near)), _) => self.builder.add_quote(
                function.id,
                Quote {
                    text: text.clone(),
                    near: *near,
                    counts,
                },
            ),
            (None, Some((path, line))) if figure > LEAST_NAMED_PERCENT => {
                self.builder.add_to_lines([(&**path, *line)], &counts)
            }
            _ => Ok(()),
        }
    }
}

/// The browser gives an instruction with no samples no margin, so only its words tell it from source.
fn is_code(text: &str) -> bool {
    let word = text.split_whitespace().next().unwrap_or_default();
    let is_mnemonic = [Isa::X86, Isa::Aarch64]
        .iter()
        .any(|&isa| asm::is_mnemonic(word, isa));
    let has_register = ["%r", "%e", "%xmm", "%ymm", "%zmm"]
        .iter()
        .any(|it| text.contains(it));
    (is_mnemonic || has_register) && !text.contains([';', '=']) && !text.ends_with('{')
}
