//! Which rows are the best.

use std::collections::{HashMap, HashSet};

use super::row::{Figures, Row, Setback};

/// Less is better in each place. A figure that is not known counts as the worst.
type Costs = [u32; 4];

/// Marks the rows anew, as a new row can unmark old ones.
pub(crate) fn mark<'a>(rows: impl IntoIterator<Item = &'a mut Row>, is_timed: bool) {
    let mut contests: HashMap<_, Vec<&mut Row>> = HashMap::new();
    for row in rows {
        (row.is_best, row.is_marked) = (false, false);
        let kernel = row
            .kernel
            .as_ref()
            .filter(|_| !is_timed)
            .map(|kernel| kernel.key.clone());
        let contest = (
            kernel,
            row.target().to_owned(),
            row.combination.arguments.clone(),
        );
        contests.entry(contest).or_default().push(row);
    }
    for rivals in contests.into_values() {
        if is_timed {
            mark_fastest(rivals)
        } else {
            mark_leanest(rivals)
        }
    }
}

fn mark_fastest(rivals: Vec<&mut Row>) {
    let timed = rivals
        .into_iter()
        .filter_map(|row| Some((row.valid_time()?, row)));
    if let Some((_, fastest)) = timed.min_by(|one, other| one.0.total_cmp(&other.0)) {
        (fastest.is_best, fastest.is_marked) = (true, true);
    }
}

fn mark_leanest(mut rivals: Vec<&mut Row>) {
    let loads = |row: &Row| row.kernel.as_ref()?.loads;
    if rivals.iter().any(|row| loads(row) == Some(true)) {
        for row in rivals.iter_mut().filter(|row| loads(row) == Some(false)) {
            row.setback.get_or_insert(Setback::NoWork);
        }
    }
    let own_costs = |row: &Row| costs(row.kernel.as_ref().filter(|_| row.setback.is_none())?);
    let all: HashSet<Costs> = rivals.iter().filter_map(|row| own_costs(row)).collect();
    let is_sole_survivor =
        rivals.len() > 1 && rivals.iter().filter_map(|row| own_costs(row)).count() == 1;
    for row in rivals {
        let Some(own) = own_costs(row) else { continue };
        let beats = |other: &Costs| {
            *other != own && other.iter().zip(own).all(|(&other, own)| other <= own)
        };
        row.is_best = !all.iter().any(beats);
        row.is_marked = row.is_best && (all.len() > 1 || is_sole_survivor);
    }
}

fn costs(kernel: &Figures) -> Option<Costs> {
    let idle = kernel.occupancy.map(|waves| u32::MAX - waves);
    let costs = [kernel.vgprs, kernel.lds_bytes, kernel.scratch_bytes, idle];
    costs
        .iter()
        .any(Option::is_some)
        .then(|| costs.map(|cost| cost.unwrap_or(u32::MAX)))
}
