//! A sweep as SVG: a panel for each resource, with the first macro that varies along the bottom,
//! and a line for each kernel, target and value of the rest.

use crate::analysis::sweep::Row;
use crate::gpu::Resources;
use crate::source::printable;

type Figure = fn(&Resources) -> Option<u32>;

const PANELS: [(&str, Figure); 4] = [
    ("VGPRs", |resources| resources.vgprs),
    ("Occupancy", |resources| resources.occupancy),
    ("LDS bytes", |resources| resources.lds_bytes),
    ("Scratch bytes", |resources| resources.scratch_bytes),
];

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
const LEGEND_TOP: f64 = MARGIN + 2.0 * PANEL_HEIGHT;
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
    rows: Vec<(usize, &'a Row<'a>)>,
}

pub(super) fn svg(rows: &[Row], title: &str) -> String {
    let chart = Chart::new(rows);
    let (width, height) = (
        2.0 * PANEL_WIDTH,
        LEGEND_TOP + LINE_HEIGHT * (chart.series.len() + 1) as f64,
    );
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n"
    );
    svg += &text(MARGIN, 22.0, "font-size=\"15\"", title);
    for (index, (name, figure)) in PANELS.into_iter().enumerate() {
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
        LEGEND_TOP - 10.0,
        "fill=\"#555\"",
        "A filled point is a build that no other beats. Failed builds have no point.",
    );
    for (index, series) in chart.series.iter().enumerate() {
        let y = LEGEND_TOP + LINE_HEIGHT * (index as f64 + 0.5);
        svg += &line(index, &[(MARGIN, y - 4.0), (MARGIN + 24.0, y - 4.0)]);
        svg += &text(MARGIN + 32.0, y, "", &series.name);
    }
    svg + "</svg>\n"
}

/// What can differ between the rows of one kernel, by name.
fn choices<'a>(row: &Row<'a>) -> Vec<(&'a str, &'a str)> {
    let combination = &row.build.combination;
    let defines = combination
        .defines
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()));
    defines
        .chain([
            ("options", combination.options.as_str()),
            ("target", row.build.target()),
        ])
        .collect()
}

impl<'a> Chart<'a> {
    fn new(rows: &'a [Row<'a>]) -> Chart<'a> {
        let first = rows.first().map(choices).unwrap_or_default();
        let varies = |place: &usize| rows.iter().any(|row| choices(row)[*place] != first[*place]);
        let varying: Vec<usize> = (0..first.len()).filter(varies).collect();
        let along = varying.first().copied().unwrap_or(0);
        let mut chart = Chart {
            axis: first.get(along).map_or("", |&(name, _)| name),
            ticks: Vec::new(),
            series: Vec::new(),
        };
        for row in rows {
            let choices = choices(row);
            let tick = place_of(
                &mut chart.ticks,
                |tick| *tick == choices[along].1,
                choices[along].1,
            );
            let Some(kernel) = row.kernel else { continue };
            let others = varying
                .iter()
                .skip(1)
                .map(|&place| format!(", {}={}", choices[place].0, choices[place].1));
            let target = if varying.contains(&(first.len() - 1)) {
                String::new()
            } else {
                format!(" on {}", kernel.target)
            };
            let name = format!("{}{target}{}", kernel.name, others.collect::<String>());
            let symbol = &kernel.unit.symbol;
            let is_like = |series: &Series| series.name == name && series.symbol == symbol;
            let empty = Series {
                name: name.clone(),
                symbol,
                rows: Vec::new(),
            };
            let series = place_of(&mut chart.series, is_like, empty);
            chart.series[series].rows.push((tick, row));
        }
        chart
    }

    fn panel(&self, name: &str, figure: Figure) -> String {
        let value = |row: &Row| figure(row.kernel?.resources);
        let most = self
            .series
            .iter()
            .flat_map(|series| &series.rows)
            .filter_map(|(_, row)| value(row))
            .max();
        let step = most.unwrap_or(0).div_ceil(GRID_LINES).next_power_of_two();
        let x = |tick: usize| PLOT_WIDTH * (tick as f64 + 0.5) / self.ticks.len() as f64;
        let y = |value: f64| PLOT_HEIGHT * (1.0 - value / f64::from(step) / f64::from(GRID_LINES));
        let mut svg = text(0.0, -12.0, "font-weight=\"bold\"", name);
        for level in (0..=GRID_LINES).map(|level| f64::from(level) * f64::from(step)) {
            svg += &format!(
                "<path d=\"M0 {:.1}H{PLOT_WIDTH}\" stroke=\"#ddd\"/>\n",
                y(level)
            );
            svg += &text(
                -6.0,
                y(level) + 4.0,
                "text-anchor=\"end\"",
                &level.to_string(),
            );
        }
        for (tick, label) in self
            .ticks
            .iter()
            .enumerate()
            .step_by(self.ticks.len().div_ceil(MOST_TICKS).max(1))
        {
            svg += &text(
                x(tick),
                PLOT_HEIGHT + 16.0,
                "text-anchor=\"middle\"",
                if label.is_empty() { "none" } else { label },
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
                |&(tick, row): &(usize, &Row)| Some(((x(tick), y(value(row)?.into())), row.best));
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
