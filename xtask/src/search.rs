//! Replays the search of `sweep --tries` on a space whose times are all known, beside random search.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use kernel_lens::engine::replay_search;

const TRIES: [usize; 2] = [50, 200];

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV file with a column for each parameter, and then one of times for each device. A time
    /// is empty where the combination fails.
    file: PathBuf,
    /// How many of the columns are parameters.
    #[arg(long)]
    parameters: usize,
    /// How many searches to take the median of.
    #[arg(long, default_value_t = 31)]
    seeds: u64,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut reader = csv::Reader::from_path(&arguments.file)?;
    let header = reader.headers()?.clone();
    let records: Vec<_> = reader.records().collect::<Result<_, _>>()?;
    ensure!(arguments.seeds > 0, "it takes at least one seed");
    println!("The median time found, over the fastest there is:");
    println!(
        "{:12} {:>7} {:>7} {:>7} {:>7}",
        "tries", 50, "random", 200, "random"
    );
    for (column, device) in header.iter().enumerate().skip(arguments.parameters) {
        let row = |record: &csv::StringRecord| {
            let values = record.iter().take(arguments.parameters).map(str::to_owned);
            (values.collect(), record[column].parse().ok())
        };
        let rows: Vec<(Vec<String>, Option<f64>)> = records.iter().map(row).collect();
        let mut times: Vec<f64> = rows
            .iter()
            .map(|(_, time)| time.unwrap_or(f64::INFINITY))
            .collect();
        times.sort_by(f64::total_cmp);
        let fastest = *times.first().context("the file has no rows")?;
        let searches: Vec<_> = (0..arguments.seeds)
            .map(|seed| replay_search(&rows, TRIES[1], seed))
            .collect();
        print!("{device:12}");
        for tries in TRIES {
            let best = |tried: &Vec<Option<f64>>| {
                tried
                    .iter()
                    .take(tries)
                    .flatten()
                    .fold(f64::INFINITY, |a, &b| a.min(b))
            };
            let mut found: Vec<f64> = searches.iter().map(best).collect();
            found.sort_by(f64::total_cmp);
            let (ours, random) = (found[found.len() / 2], random_median(&times, tries));
            print!(" {:7.3} {:7.3}", ours / fastest, random / fastest);
        }
        println!();
    }
    Ok(())
}

/// The exact median of the best of some random draws from sorted times: the first time that the
/// draws reach with a chance of a half.
fn random_median(times: &[f64], draws: usize) -> f64 {
    let mut chance_to_miss = 1.0;
    let reached = times.iter().enumerate().find(|(rank, _)| {
        chance_to_miss *= 1.0 - draws as f64 / (times.len() - rank) as f64;
        chance_to_miss <= 0.5
    });
    reached.map_or(f64::INFINITY, |(_, time)| *time)
}
