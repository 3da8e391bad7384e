//! Lists each name of a record once.

use classad::{Arena, Attribute, name_key};

/// A name that is set again keeps its first place and spelling, and takes its last value.
pub fn without_duplicates<'a>(all: &'a mut [Attribute<'a>], arena: &'a Arena) -> &'a [Attribute<'a>] {
    const EMPTY: u32 = u32::MAX;
    let places = arena.bump().alloc_slice_fill_copy((all.len() * 2).next_power_of_two(), EMPTY);
    let mut kept = 0;
    for index in 0..all.len() {
        let name = all[index].0;
        let mut slot = name_key(name) as usize & (places.len() - 1);
        while places[slot] != EMPTY && !all[places[slot] as usize].0.eq_ignore_ascii_case(name) {
            slot = (slot + 1) & (places.len() - 1);
        }
        if places[slot] != EMPTY {
            all[places[slot] as usize].1 = all[index].1;
            continue;
        }
        places[slot] = kept as u32;
        if kept < index {
            all[kept] = all[index];
        }
        kept += 1;
    }
    &all[..kept]
}
