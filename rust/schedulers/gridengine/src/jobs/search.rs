//! Tells whether jobs can be made from their own rows alone.

use hashbrown::HashSet;
use jobs::FileUpdates;

use super::update::Update;

/// A row that has no time takes that of the row before it, and a task's row that comes after its job's belongs to
/// the job only if few other rows lie between them.
pub fn is_self_contained(files: &[FileUpdates]) -> bool {
    let mut has_run = HashSet::new();
    files.iter().all(|FileUpdates { updates, .. }| {
        (0..updates.len()).all(|index| {
            let (id, update) = (updates.id(index), Update::of(updates.get(index)));
            let is_late = update.role.is_part_of_run() && has_run.contains(&id);
            has_run.extend((!update.role.is_part_of_run()).then_some(id));
            update.time > 0.0 && !is_late
        })
    })
}
