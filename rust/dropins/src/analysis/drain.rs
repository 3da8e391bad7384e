//! A partitionable slot as it would be with no jobs running on it.

use classad::{Arena, Attribute, Attributes, Expr, Field, Name};

use crate::text::list_items;
use crate::{Record, name};

pub struct Drained<'a> {
    slot: &'a dyn Attributes,
    restored: classad::Ad,
}

impl<'a> Drained<'a> {
    pub fn new(slot: Record<'a>) -> Drained<'a> {
        let mut restored = classad::Ad::default();
        for resource in list_items(slot.string(name!("MachineResources")).unwrap_or(b"Cpus Memory Disk")) {
            let total = Name::new([b"TotalSlot", resource].concat());
            if resource.eq_ignore_ascii_case(b"GPUs")
                && let Some(gpus) = all_gpus(slot, &total)
            {
                restored.insert(name!("AvailableGPUs").clone(), gpus);
            }
            restored.insert(Name::new(resource), Expr::Attr(total));
        }
        Drained { slot: slot.fields, restored }
    }
}

/// The list of the slot's working GPUs, if jobs have taken some of them.
fn all_gpus(slot: Record<'_>, total: &Name) -> Option<Expr> {
    let size = Expr::call(name!("size").clone(), vec![Expr::Attr(name!("AvailableGPUs").clone())]);
    let available = slot.arena.eval(&size, slot.fields).ok()?.as_i64()?;
    slot.int(total).filter(|&total| available < total)?;
    let offline = slot.string(name!("OfflineGPUs")).unwrap_or_default();
    let working = list_items(slot.string(name!("AssignedGPUs"))?)
        .filter(|id| list_items(offline).all(|off| off != *id));
    let properties = working.map(|id| {
        let spelled = id.iter().map(|&byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' });
        Name::new(b"GPUs_".iter().copied().chain(spelled).collect::<Vec<u8>>())
    });
    Some(Expr::List(properties.filter(|name| slot.has(name)).map(Expr::Attr).collect()))
}

impl Attributes for Drained<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.restored.get(name, arena).or_else(|| self.slot.get(name, arena))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let kept = self.slot.all(arena).iter().filter(|(name, _)| self.restored.expr_named(name).is_none());
        let all: Vec<_> = kept.chain(self.restored.all(arena)).copied().collect();
        arena.bump().alloc_slice_copy(&all)
    }
}
