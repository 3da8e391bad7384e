//! A record that is a plain list of fields, and a fast reader for nested ads that hold only literals.

use bumpalo::collections::Vec;

use crate::lexer::{is_name_byte, keyword};
use crate::{Arena, Attribute, Attributes, Field, Name, Syntax};

/// Larger ads go to the parser, because the check for repeated names here is quadratic.
const MAX_MEMBERS: usize = 64;

/// A record whose names are distinct.
pub struct Listed<'a>(&'a [Attribute<'a>]);

impl<'a> Listed<'a> {
    pub fn new(cells: &'a [Attribute<'a>]) -> Self {
        Listed(cells)
    }
}

impl Attributes for Listed<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        self.0.iter().find(|(spelling, _)| name.matches(spelling)).map(|&(_, field)| field)
    }

    fn all<'a>(&'a self, _: &'a Arena) -> &'a [Attribute<'a>] {
        self.0
    }
}

/// Reads `[ Name = literal; ... ]` without the parser. HTCondor stores statistics in such ads, and they
/// differ from job to job, so the cache of parsed expressions would not help.
pub(crate) fn literal_ad<'a>(text: &'a [u8], syntax: Syntax, arena: &'a Arena) -> Option<Listed<'a>> {
    let mut rest = text.strip_prefix(b"[")?.strip_suffix(b"]")?.trim_ascii();
    let mut members = Vec::<Attribute<'a>>::with_capacity_in(8, arena.bump());
    while let [first, ..] = rest {
        let (name, after) = rest.split_at(rest.iter().position(|&byte| !is_name_byte(byte))?);
        let after = after.strip_prefix(b" = ").or_else(|| after.strip_prefix(b"="))?;
        let len = match after.first()? {
            b'"' => memchr::memchr2(b'"', b'\\', &after[1..]).filter(|&len| after[1 + len] == b'"')? + 2,
            b'-' | b'.' => return None,
            _ => after.iter().position(|&byte| byte == b';').unwrap_or(after.len()),
        };
        let is_new =
            members.len() < MAX_MEMBERS && !members.iter().any(|(known, _)| known.eq_ignore_ascii_case(name));
        if !first.is_ascii_alphabetic() || keyword(name).is_some() || !is_new {
            return None;
        }
        members.push((name, Field::Value(arena.literal(&after[..len], syntax)?)));
        rest = match &after[len..] {
            [] => &[],
            more => more.strip_prefix(b";")?.trim_ascii_start(),
        };
    }
    Some(Listed(members.into_bump_slice()))
}
