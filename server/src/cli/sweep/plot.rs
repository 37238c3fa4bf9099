//! A sweep as SVG: a panel for each figure, with one swept name along the bottom, and a line for
//! each kernel, target and value of the rest.

use anyhow::{Result, ensure};

use crate::analysis::sweep::{Combination, Row, wording};
use crate::source::printable;

type Figure = fn(&Row) -> Option<f64>;

/// The first four that any row has are drawn. A wrong result has no point among the times.
const PANELS: [(&str, Figure); 7] = [
    ("Time (ms)", |row| row.valid_time()),
    ("GFLOPS", |row| {
        row.valid_time().and(row.timing.as_ref()?.gflops)
    }),
    ("GB/s", |row| {
        row.valid_time().and(row.timing.as_ref()?.gbytes_per_second)
    }),
    ("VGPRs", |row| row.kernel.as_ref()?.vgprs.map(f64::from)),
    ("Occupancy", |row| {
        row.kernel.as_ref()?.occupancy.map(f64::from)
    }),
    ("LDS bytes", |row| {
        row.kernel.as_ref()?.lds_bytes.map(f64::from)
    }),
    ("Scratch bytes", |row| {
        row.kernel.as_ref()?.scratch_bytes.map(f64::from)
    }),
];
/// With more lines than this, a timed sweep shows only the fastest row at each value.
const MOST_LINES: usize = 14;

/// Okabe and Ito's colours, which colour-blind readers tell apart.
const COLOURS: [&str; 7] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
];
const DASHES: [&str; 3] = ["none", "6 3", "2 3"];

const PANEL_WIDTH: f64 = 420.0;
const PANEL_HEIGHT: f64 = 240.0;
const MARGIN: f64 = 60.0;
const PLOT_WIDTH: f64 = PANEL_WIDTH - MARGIN - 20.0;
const PLOT_HEIGHT: f64 = PANEL_HEIGHT - MARGIN - 20.0;
const LINE_HEIGHT: f64 = 18.0;
const GRID_LINES: u32 = 4;
const MOST_TICKS: usize = 10;

struct Chart<'a> {
    axis: &'a str,
    ticks: Vec<&'a str>,
    series: Vec<Series<'a>>,
}

struct Series<'a> {
    name: String,
    /// The kernel's. Overloads share a name.
    symbol: &'a str,
    /// Each at its tick.
    rows: Vec<(usize, &'a Row)>,
}

/// Fails unless the name is one that the rows can be plotted by.
pub(super) fn check_axis(name: &str, combination: &Combination) -> Result<()> {
    let row = Row {
        combination: combination.clone(),
        ..Row::default()
    };
    let names: Vec<&str> = choices(&row).into_iter().map(|(name, _)| name).collect();
    ensure!(
        names.contains(&name),
        "--plot-by takes one of {}",
        names.join(", ")
    );
    Ok(())
}

pub(super) fn svg(rows: &[&Row], title: &str, axis: Option<&str>) -> String {
    let is_timed = rows.iter().any(|row| row.timing.is_some());
    let mut chart = Chart::new(rows, axis, false);
    if is_timed && chart.series.len() > MOST_LINES {
        chart = Chart::new(rows, axis, true);
    }
    let has_points = |(_, figure): &(&str, Figure)| rows.iter().any(|row| figure(row).is_some());
    let panels: Vec<_> = PANELS.into_iter().filter(has_points).take(4).collect();
    let legend_top = MARGIN + panels.len().div_ceil(2) as f64 * PANEL_HEIGHT;
    let (width, height) = (
        2.0 * PANEL_WIDTH,
        legend_top + LINE_HEIGHT * (chart.series.len() + 1) as f64,
    );
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n"
    );
    svg += &text(MARGIN, 22.0, "font-size=\"15\"", title);
    for (index, (name, figure)) in panels.into_iter().enumerate() {
        let (left, top) = (
            MARGIN + (index % 2) as f64 * PANEL_WIDTH,
            MARGIN + (index / 2) as f64 * PANEL_HEIGHT,
        );
        svg += &format!(
            "<g transform=\"translate({left} {top})\">\n{}</g>\n",
            chart.panel(name, figure)
        );
    }
    svg += &text(
        MARGIN,
        legend_top - 10.0,
        "fill=\"#555\"",
        match is_timed {
            true => "A filled point is the fastest. Runs that failed or were wrong have no time.",
            false => "A filled point is a leanest build. Failed builds have no point.",
        },
    );
    for (index, series) in chart.series.iter().enumerate() {
        let y = legend_top + LINE_HEIGHT * (index as f64 + 0.5);
        svg += &line(index, &[(MARGIN, y - 4.0), (MARGIN + 24.0, y - 4.0)]);
        svg += &text(MARGIN + 32.0, y, "", &series.name);
    }
    svg + "</svg>\n"
}

/// What can differ between the rows of one kernel, by name.
fn choices(row: &Row) -> Vec<(&str, &str)> {
    let combination = &row.combination;
    let defines = combination
        .values()
        .map(|(name, value)| (name.as_str(), value.as_str()));
    defines
        .chain([
            ("options", combination.options.as_str()),
            ("target", row.target()),
        ])
        .collect()
}

impl<'a> Chart<'a> {
    /// With `only_fastest`, rows that differ only in tuned values share a line.
    fn new(rows: &[&'a Row], axis: Option<&str>, only_fastest: bool) -> Chart<'a> {
        let first = rows.first().map(|row| choices(row)).unwrap_or_default();
        let varies = |place: &usize| rows.iter().any(|row| choices(row)[*place] != first[*place]);
        let varying: Vec<usize> = (0..first.len()).filter(varies).collect();
        let chosen = first.iter().position(|&(name, _)| Some(name) == axis);
        let along = chosen.or(varying.first().copied()).unwrap_or(0);
        let mut chart = Chart {
            axis: first.get(along).map_or("", |&(name, _)| name),
            ticks: Vec::new(),
            series: Vec::new(),
        };
        for &row in rows {
            let choices = choices(row);
            let tick = place_of(
                &mut chart.ticks,
                |tick| *tick == choices[along].1,
                choices[along].1,
            );
            let Some(kernel) = &row.kernel else { continue };
            let is_tuned =
                |place: usize| (row.combination.arguments.len()..first.len() - 1).contains(&place);
            let others = varying
                .iter()
                .filter(|&&place| place != along && !(only_fastest && is_tuned(place)))
                .map(|&place| format!(", {}={}", choices[place].0, choices[place].1));
            let target = if varying.contains(&(first.len() - 1)) {
                String::new()
            } else {
                format!(" on {}", kernel.target)
            };
            // The instances of a template differ in their names, and have that of the template as key.
            let shared = if kernel.name.starts_with(&kernel.key) {
                &kernel.key
            } else {
                &kernel.name
            };
            let fastest = if only_fastest {
                ", the fastest at each value"
            } else {
                ""
            };
            let name = format!("{shared}{target}{}{fastest}", others.collect::<String>());
            let symbol = &kernel.key;
            let is_like = |series: &Series| series.name == name && series.symbol == symbol;
            let empty = Series {
                name: name.clone(),
                symbol,
                rows: Vec::new(),
            };
            let series = place_of(&mut chart.series, is_like, empty);
            chart.series[series].rows.push((tick, row));
        }
        for series in &mut chart.series {
            let time = |row: &Row| row.valid_time().unwrap_or(f64::INFINITY);
            series.rows.sort_by(|one, other| {
                one.0
                    .cmp(&other.0)
                    .then(time(one.1).total_cmp(&time(other.1)))
            });
            series.rows.dedup_by_key(|(tick, _)| *tick);
        }
        chart
    }

    fn panel(&self, name: &str, figure: Figure) -> String {
        let most = self
            .series
            .iter()
            .flat_map(|series| &series.rows)
            .filter_map(|(_, row)| figure(row))
            .fold(0.0, f64::max);
        let step = grid_step(most);
        let x = |tick: usize| PLOT_WIDTH * (tick as f64 + 0.5) / self.ticks.len() as f64;
        let y = |value: f64| PLOT_HEIGHT * (1.0 - value / step / f64::from(GRID_LINES));
        let mut svg = text(0.0, -12.0, "font-weight=\"bold\"", name);
        for level in (0..=GRID_LINES).map(|level| f64::from(level) * step) {
            svg += &format!(
                "<path d=\"M0 {:.1}H{PLOT_WIDTH}\" stroke=\"#ddd\"/>\n",
                y(level)
            );
            svg += &text(-6.0, y(level) + 4.0, "text-anchor=\"end\"", &label(level));
        }
        for (tick, value) in self
            .ticks
            .iter()
            .enumerate()
            .step_by(self.ticks.len().div_ceil(MOST_TICKS).max(1))
        {
            svg += &text(
                x(tick),
                PLOT_HEIGHT + 16.0,
                "text-anchor=\"middle\"",
                if value.is_empty() { "none" } else { value },
            );
        }
        svg += &text(
            PLOT_WIDTH / 2.0,
            PLOT_HEIGHT + 34.0,
            "text-anchor=\"middle\" fill=\"#555\"",
            self.axis,
        );
        for (index, series) in self.series.iter().enumerate() {
            let point =
                |&(tick, row): &(usize, &Row)| Some(((x(tick), y(figure(row)?)), row.is_marked));
            let (points, best): (Vec<_>, Vec<_>) = series.rows.iter().filter_map(point).unzip();
            svg += &line(index, &points);
            let colour = COLOURS[index % COLOURS.len()];
            for ((x, y), best) in points.into_iter().zip(best) {
                let fill = if best { colour } else { "white" };
                svg += &format!(
                    "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\" fill=\"{fill}\" \
                     stroke=\"{colour}\"/>\n"
                );
            }
        }
        svg
    }
}

/// The least of 1, 2 or 5 times a power of ten with which the grid reaches the value.
fn grid_step(most: f64) -> f64 {
    let least = if most > 0.0 {
        most / f64::from(GRID_LINES)
    } else {
        1.0
    };
    let decade = 10f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * decade);
    steps.find(|&step| step >= least).unwrap_or(10.0 * decade)
}

fn label(level: f64) -> String {
    let text = wording::significant(level);
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}

/// Adds the item if the list has none like it.
fn place_of<T>(list: &mut Vec<T>, is_like: impl Fn(&T) -> bool, item: T) -> usize {
    list.iter().position(is_like).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn line(series: usize, points: &[(f64, f64)]) -> String {
    let points: Vec<String> = points
        .iter()
        .map(|(x, y)| format!("{x:.1},{y:.1}"))
        .collect();
    format!(
        "<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.5\" \
         stroke-dasharray=\"{}\"/>\n",
        points.join(" "),
        COLOURS[series % COLOURS.len()],
        DASHES[series / COLOURS.len() % DASHES.len()]
    )
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(
        "<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{}</text>\n",
        quick_xml::escape::escape(printable(content))
    )
}
