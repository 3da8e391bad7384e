//! Which columns a table of whole records shows, when there is no room for all.

use std::cmp::Reverse;

use classad::Name;
use record::Kind;

const WIDTH: usize = 120;
const GAP: usize = 2;

/// The views' columns that say most about a row, the most telling first.
#[rustfmt::skip]
const OF_VIEWS: &[&str] = &[
    "dag", "node", "job_id", "run", "tries", "outcome", "status", "owner", "exit_code", "end_time", "wall_time",
    "cpus", "memory_used_mb", "memory_requested_mb", "name", "host", "cpu_time", "queue", "reason",
];

/// The columns to show first: those of the view or the kind of record that most of `names` lead, then the others'.
pub fn preferred(names: &[Name], kinds: &[Kind]) -> Vec<&'static str> {
    let is_there = |field: &&&str| names.iter().any(|name| name.matches(field.as_bytes()));
    let mut lists: Vec<_> =
        [OF_VIEWS].into_iter().chain(kinds.iter().map(|kind| kind.leading_fields)).collect();
    lists.sort_by_cached_key(|list| Reverse(list.iter().filter(is_there).count()));
    lists.concat()
}

/// Whether each column is shown. `widths` has none for a column with no values.
pub fn shown_columns(names: &[Name], widths: &[Option<usize>], preferred: &[&str]) -> Vec<bool> {
    let needed = |place: usize| widths[place].unwrap_or(names[place].as_bytes().len()) + GAP;
    if (0..names.len()).map(needed).sum::<usize>() <= WIDTH + GAP {
        return vec![true; names.len()];
    }
    let rank = |name: &Name| preferred.iter().position(|preferred| name.matches(preferred.as_bytes()));
    let mut places: Vec<_> = (0..names.len()).collect();
    places.sort_by_key(|&place| (widths[place].is_none(), rank(&names[place]).unwrap_or(usize::MAX)));
    // Where some columns are known to matter, the last gap is not filled with one that does not.
    let has_preferred = names.iter().filter_map(rank).count() > 4;
    let has_values = widths.iter().any(Option::is_some);
    let (mut shown, mut room) = (vec![false; names.len()], WIDTH + GAP);
    for (turn, place) in places.into_iter().enumerate() {
        let is_wanted =
            (!has_values || widths[place].is_some()) && (!has_preferred || rank(&names[place]).is_some());
        if turn == 0 || is_wanted && needed(place) <= room {
            (shown[place], room) = (true, room.saturating_sub(needed(place)));
        }
    }
    shown
}

/// The line under a table that leaves columns out.
pub fn footer(shown: &[bool]) -> Option<Vec<u8>> {
    let count = shown.iter().filter(|&&is_shown| is_shown).count();
    let text = || {
        format!(
            "({count} of {} columns; choose with --select, or see all with --format long or csv)\n",
            shown.len()
        )
    };
    (count < shown.len()).then(|| text().into_bytes())
}
