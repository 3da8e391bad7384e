//! The fields that jobs are made from, and a quick way to them in a line of text.

use classad::{Arena, Name, Value, name_key};
use format::field_table::FieldTable;
use jobs::{Fields, Key as _};

use crate::accounting::values::Type;
use crate::accounting::{LineField, Lines, Pair, line_field};

jobs::keys! {
    [] timestamp record_code job_id server ctime qtime start end exec_host Exit_status run_count
        used_walltime = "resources_used.walltime" walltime = "Resource_List.walltime";
    [Owner] user;
    [Group] group;
    [Project] project account;
    [JobName] jobname;
    [Queue] queue;
    [Reason] message;
    [Cpu] used_cput = "resources_used.cput";
    [Cpus] assigned_ncpus = "resource_assigned.ncpus" ncpus = "Resource_List.ncpus";
    [Cpus, Gpus] nodes = "Resource_List.nodes";
    [Cpus, MemoryAllocated, OutOfMemory, Fault] exec_vnode;
    [Gpus] ngpus = "Resource_List.ngpus";
    [MemoryUsed] used_mem = "resources_used.mem";
    [MemoryRequested] mem = "Resource_List.mem" pmem = "Resource_List.pmem" select = "Resource_List.select";
    [MemoryAllocated] assigned_mem = "resource_assigned.mem";
}

const KEYS: usize = Key::ALL.len();

/// Passes over most unwanted keys without hashing them: for each last letter, a bit for each wanted length.
pub struct KeyFilter([u32; 32]);

impl KeyFilter {
    pub fn new(names: &[Name]) -> KeyFilter {
        let mut lengths = [0; 32];
        for name in names.iter().map(Name::as_bytes) {
            lengths[usize::from(name[name.len() - 1] % 32)] |= 1 << (name.len() % 32);
        }
        KeyFilter(lengths)
    }

    /// For each wanted [`Key`], the index of the first pair that has it. Any other index is past the pairs.
    #[inline(always)]
    pub fn places(&self, text: &[u8], pairs: &[Pair]) -> [u32; KEYS] {
        static TABLE: FieldTable = {
            let (mut names, mut at) = ([""; KEYS], 0);
            while at < KEYS {
                names[at] = Key::ALL[at].0;
                at += 1;
            }
            FieldTable::new(&names)
        };
        let mut places = [u32::MAX; KEYS];
        for (place, Pair { key, .. }) in pairs.iter().enumerate().rev() {
            if self.0[usize::from(text[key.end - 1] % 32)] >> ((key.end - key.start) % 32) & 1 == 1
                && let Some(index) = TABLE.find_key(name_key(&text[key.clone()]))
            {
                places[index] = place as u32;
            }
        }
        places
    }
}

/// A line of text, whose keys need no search for their names.
pub struct SplitLine<'a> {
    pub lines: &'a Lines<'a>,
    pub row: usize,
    pub arena: &'a Arena,
    pub text: &'a [u8],
    pub pairs: &'a [Pair],
    pub places: [u32; KEYS],
}

impl Fields<Key> for SplitLine<'_> {
    #[inline(always)]
    fn read<'r, T>(&'r self, key: Key, _: &Name, take: impl Fn(&Value<'r>) -> Option<T>) -> Option<T> {
        const fn source(name: &str) -> Option<Result<LineField, Type>> {
            Some(match line_field(name.as_bytes()) {
                Some(field) => Ok(field),
                None => Err(Type::of(name.as_bytes())),
            })
        }
        const SOURCES: [Option<Result<LineField, Type>>; KEYS] = jobs::positions!(Key, source);
        take(&match SOURCES[key.index()]? {
            Ok(field) => self.lines.line_field(self.row, field, self.arena)?,
            Err(kind) => {
                kind.decode(&self.text[self.pairs.get(self.places[key.index()] as usize)?.value.clone()])
            }
        })
    }

    fn own(&self, name: &Name) -> Option<Value<'_>> {
        self.lines.value(self.row, name, self.arena)
    }
}
