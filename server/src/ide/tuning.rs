//! "Time this kernel" and "Tune": a timed sweep of the kernel at the cursor, as a view that fills.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::analysis::sweep::{
    self, Description, Event, Mistake, Plan, Point, Row, Tuner, choose_devices, wording,
};
use crate::analysis::{Language, Report, Snapshot};
use crate::source::c::Source;
use crate::source::{Line, TextEdit};
use crate::toolchain::Cancel;

/// Each view holds every row, so showing them gets at most a tenth of the time.
const PAUSE_FACTOR: u32 = 10;

/// The kernel that a command is about.
pub(crate) struct Subject {
    name: String,
    line: Line,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct View {
    pub title: String,
    pub done: usize,
    pub total: usize,
    header: Vec<String>,
    rows: Vec<ViewRow>,
    /// The devices, the reference, warnings, and the fastest so far.
    notes: Vec<String>,
    /// All of it as plain text.
    pub text: String,
    /// The values of the fastest row of the last problem, where there was a choice.
    pub winner: Option<Winner>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct ViewRow {
    cells: Vec<String>,
    label: String,
    /// `None` for a row that did not run, or was wrong.
    time_ms: Option<f64>,
    is_best: bool,
}

#[derive(Clone, Serialize)]
pub(crate) struct Winner {
    pub label: String,
    pub values: Vec<(String, String)>,
}

/// Why nothing ran. The edit adds a comment for the user to complete.
pub(crate) struct Stop {
    pub message: String,
    pub edit: Option<TextEdit>,
}

/// The kernel that holds the line, else the next one, else the file's last.
pub(crate) fn subject(snapshot: &Snapshot, report: &Report, line: Line) -> Option<Subject> {
    let mut kernels: Vec<(Line, Line, &str)> = Vec::new();
    // A template that nothing instantiates has no unit, and a macro's kernel has no definition.
    let source = Source::new(snapshot.text.clone());
    for function in source
        .functions
        .iter()
        .filter(|it| it.kernel_keyword(&source).is_some())
    {
        let [first, last] = [function.name, function.close].map(|token| source.tokens[token].line);
        kernels.push((last, first, source.word(function.name)));
    }
    kernels.extend(
        report
            .kernels()
            .map(|it| (it.last_line, it.first_line(), it.unit.name.as_str())),
    );
    kernels.sort_by_key(|&(last, ..)| last);
    let &(_, line, name) = kernels
        .iter()
        .find(|(last, ..)| *last >= line)
        .or(kernels.last())?;
    can_run(snapshot).then(|| Subject {
        name: name.to_owned(),
        line,
    })
}

/// Whether the commands belong among this line's actions: it names a kernel, or describes a sweep.
pub(crate) fn is_offered(snapshot: &Snapshot, report: &Report, line: Line) -> bool {
    let names_kernel = report.kernels().any(|kernel| kernel.first_line() == line);
    let text = snapshot.text.line(line);
    can_run(snapshot) && (names_kernel || text.contains(sweep::TAG) || text.contains("__global__"))
}

fn can_run(snapshot: &Snapshot) -> bool {
    matches!(snapshot.language, Language::OpenCl | Language::Cuda)
}

/// Runs the sweep in the kernel's comments, or without `is_tuning` only the file as it stands. It
/// blocks, and calls `show` as rows come.
pub(crate) fn run(
    snapshot: &Snapshot,
    subject: &Subject,
    is_tuning: bool,
    cancel: &Cancel,
    show: &mut dyn FnMut(View),
) -> Result<View, Stop> {
    let devices = choose_devices(&snapshot.settings.gpu, false, snapshot.language, cancel)?;
    let description = Description {
        kernel: Some(subject.name.clone()),
        ..Description::default()
    };
    let targets = devices.iter().map(|(name, _)| name.clone()).collect();
    let mut plan = Plan::new(
        description,
        vec![(String::new(), snapshot.clone())],
        targets,
        true,
    )?;
    let ask_for = |what: String, flags: &[String]| Stop {
        message: format!(
            "{what} A comment above the kernel now has a guess: check it, and choose the command again."
        ),
        edit: Some(sweep::comment_edit(
            &Source::new(snapshot.text.clone()),
            subject.line,
            flags,
        )),
    };
    let mut suggested = Vec::new();
    if !is_tuning {
        plan = plan.untuned()?;
    } else if plan.first_combination().defines.is_empty() {
        suggested = sweep::suggested_flags(snapshot);
        if suggested.is_empty() {
            suggested.push("--local 32-512:x2".into());
        }
        if plan.description.global.is_some() || plan.description.grid.is_some() {
            return Err(ask_for("Tuning needs values to try.".into(), &suggested));
        }
    }
    let selection = plan.select(None)?;
    let mut tuner = Tuner::open(&plan, &selection, &devices, cancel)?;
    let verb = if is_tuning { "Tuning" } else { "Timing" };
    let mut view = View {
        title: format!("{verb} {}", subject.name),
        total: tuner.planned_rows(),
        ..View::default()
    };
    let mut notes: Vec<String> = tuner.devices().chain(plan.warnings()).collect();
    let (mut rows, mut next_view) = (BTreeMap::<Point, Row>::new(), Instant::now());
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let ran = tuner.run(BTreeMap::new(), jobs, &mut |event| {
        match event {
            Event::Finished(mut finished) => {
                drop(rows.insert(finished.point, finished.rows.remove(0).0))
            }
            Event::Note(note) => notes.push(note),
        }
        let now = Instant::now();
        if now >= next_view {
            view.fill(&mut rows, &notes);
            show(view.clone());
            next_view = now + now.elapsed().min(Duration::from_secs(1)) * PAUSE_FACTOR;
        }
    });
    match &ran {
        Err(mistake @ Mistake::Incomplete { flags, .. }) => Err(ask_for(
            format!("Nothing ran: {mistake}."),
            &[&suggested[..], flags].concat(),
        )),
        Err(Mistake::Other(reason)) => Err(reason.clone().into()),
        Ok(()) => {
            view.fill(&mut rows, &notes);
            Ok(view)
        }
    }
}

impl View {
    fn fill(&mut self, rows: &mut BTreeMap<Point, Row>, notes: &[String]) {
        sweep::mark(rows.values_mut(), true);
        let rows: Vec<&Row> = rows.values().collect();
        let mut cells = sweep::cells(&rows, true);
        // The title names the kernel, and the notes the device.
        sweep::take_shared(&mut cells);
        let is_used = |&column: &usize| cells[1..].iter().any(|row| !row[column].is_empty());
        let used: Vec<usize> = (0..cells[0].len()).filter(is_used).collect();
        cells
            .iter_mut()
            .for_each(|row| *row = used.iter().map(|&it| row[it].clone()).collect());
        self.header = cells.remove(0);
        let varies = |pair: &(String, String)| {
            rows.iter()
                .any(|row| !row.combination.values().any(|own| own == pair))
        };
        let shown = |(row, cells): (&&Row, _)| ViewRow {
            cells,
            label: wording::pairs(row.combination.values().filter(|pair| varies(pair))),
            time_ms: row.valid_time(),
            is_best: row.is_best,
        };
        self.rows = rows.iter().zip(cells).map(shown).collect();
        (self.done, self.notes, self.text) = (rows.len(), notes.to_vec(), notes.join("\n"));
        if !rows.is_empty() {
            self.notes.extend(sweep::summary(&rows));
            self.text += &format!("\n\n{}", sweep::text(&rows, true, sweep::Room::Editor));
        }
        let best = rows
            .iter()
            .rfind(|row| row.is_best && row.combination.choices().count() > 0);
        self.winner = best.filter(|_| self.total > 1).map(|row| Winner {
            label: wording::choices(&row.combination),
            values: row.combination.choices().cloned().collect(),
        });
    }
}

impl From<String> for Stop {
    fn from(message: String) -> Stop {
        Stop {
            message,
            edit: None,
        }
    }
}
