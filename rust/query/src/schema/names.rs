//! Numbers for the names of fields.

use classad::{Name, name_key, same_bytes};
use hashbrown::HashTable;

/// Numbers names in the order of their first appearance, ignoring case.
#[derive(Clone, Default)]
pub struct Names {
    names: Vec<Name>,
    lookup: HashTable<u32>,
    /// The name that followed each one last time, which is nearly always the one that follows it now.
    successors: Vec<u32>,
    previous: usize,
}

impl Names {
    pub fn of<'a>(names: impl IntoIterator<Item = &'a Name>) -> Names {
        let mut numbered = Names::default();
        names.into_iter().for_each(|name| _ = numbered.number(name.as_bytes()));
        numbered
    }

    pub fn names(&self) -> &[Name] {
        &self.names
    }

    /// The number of a name, which is the next one if the name is new.
    #[inline]
    pub fn number(&mut self, name: &[u8]) -> usize {
        self.find(name).unwrap_or_else(|| self.add(name))
    }

    #[inline]
    pub fn find(&mut self, name: &[u8]) -> Option<usize> {
        self.find_spelled(name).map(|(number, _)| number)
    }

    /// The number of a name, and whether this is its first spelling.
    #[inline(always)]
    pub fn find_spelled(&mut self, name: &[u8]) -> Option<(usize, bool)> {
        let successor = *self.successors.get(self.previous)? as usize;
        if !same_bytes(self.names[successor].as_bytes(), name) {
            return self.look_up(name);
        }
        self.previous = successor;
        Some((successor, true))
    }

    #[inline(never)]
    fn look_up(&mut self, name: &[u8]) -> Option<(usize, bool)> {
        let mut is_exact = false;
        let number = *self.lookup.find(name_key(name), |&number| {
            let known = &self.names[number as usize];
            is_exact = same_bytes(known.as_bytes(), name);
            is_exact || known.matches(name)
        })?;
        self.successors[self.previous] = number;
        self.previous = number as usize;
        Some((self.previous, is_exact))
    }

    /// Like [`Names::find`], among names that were made UTF-8.
    #[inline]
    pub fn find_text(&mut self, name: &[u8]) -> Option<usize> {
        self.find(name).or_else(|| {
            if name.is_ascii() { None } else { self.find(String::from_utf8_lossy(name).as_bytes()) }
        })
    }

    #[cold]
    fn add(&mut self, name: &[u8]) -> usize {
        self.previous = self.names.len();
        self.names.push(Name::new(name));
        self.successors.push(0);
        self.lookup
            .insert_unique(name_key(name), self.previous as u32, |&number| self.names[number as usize].key());
        self.previous
    }
}
