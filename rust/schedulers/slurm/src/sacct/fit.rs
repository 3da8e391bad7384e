//! Fits the pieces between a row's delimiters to the header's fields.
//!
//! `sacct` quotes nothing, so a row has too many pieces when a name or a command line holds the delimiter. The
//! surplus goes to such fields in the way that leaves every other field a value of its type.

use std::ops::Range;

use super::header::Header;
use crate::values::Type;

/// The most delimiters that the text in one row may hold.
const MOST_SURPLUS: usize = 1024;

pub const TOO_FEW: &str = "the row has too few fields";
const TOO_MANY: &str = "the row has too many fields";
const MISFIT: &str = "a field does not hold the id, state, time or number that its header calls for";
const TWO_ROWS: &str = "the line holds parts of two rows";
const AMBIGUOUS: &str =
    "the delimiter is in one of several text fields; give sacct another, such as --delimiter='^|^'";

/// Where each field of `row` ends. The row has no line end, but its text fields may have newlines.
pub fn fit(header: &Header, row: &[u8]) -> Result<Vec<usize>, &'static str> {
    let pieces = Pieces::new(header, row);
    let (fields, count) = (header.types.len(), pieces.ends.len());
    if count < fields {
        return Err(TOO_FEW);
    } else if count > fields + MOST_SURPLUS {
        return Err(TOO_MANY);
    } else if row.contains(&0) {
        return Err("the row holds NUL bytes");
    } else if count == fields {
        let fits = (0..fields).all(|at| pieces.fits(at, at..at + 1));
        return if fits { Ok(pieces.ends) } else { Err(MISFIT) };
    }
    let (late, early) = (pieces.assign(false).ok_or(TOO_MANY)?, pieces.assign(true).ok_or(TOO_MANY)?);
    let differs = |at: usize| pieces.text(late[at]..late[at + 1]) != pieces.text(early[at]..early[at + 1]);
    if pieces.ends_in_another_row(&late) {
        Err(TWO_ROWS)
    } else if (0..fields).any(|at| !header.types[at].is_free() && differs(at)) {
        Err(AMBIGUOUS)
    } else {
        Ok(late[1..].iter().map(|&next| pieces.ends[next - 1]).collect())
    }
}

/// Whether more lines could make a row of this one: all is well up to a field that may hold a newline.
pub fn may_go_on(header: &Header, line: &[u8]) -> bool {
    let pieces = Pieces::new(header, line);
    let Some(free) = header.types.iter().position(|its_type| its_type.is_free()) else { return false };
    // With commas between the fields, a list may have taken several pieces.
    free < pieces.ends.len()
        && (*header.delimiter == *b"," || (0..free).all(|at| pieces.fits(at, at..at + 1)))
}

struct Pieces<'a> {
    header: &'a Header,
    row: &'a [u8],
    ends: Vec<usize>,
}

impl<'a> Pieces<'a> {
    fn new(header: &'a Header, row: &'a [u8]) -> Pieces<'a> {
        let mut ends = Vec::with_capacity(header.types.len() + 8);
        match *header.delimiter {
            [byte] => ends.extend(memchr::memchr_iter(byte, row)),
            _ => ends.extend(memchr::memmem::find_iter(row, &header.delimiter)),
        }
        ends.push(row.len());
        Pieces { header, row, ends }
    }

    fn text(&self, pieces: Range<usize>) -> &'a [u8] {
        let start =
            pieces.start.checked_sub(1).map_or(0, |last| self.ends[last] + self.header.delimiter.len());
        &self.row[start..self.ends[pieces.end - 1]]
    }

    fn fits(&self, field: usize, pieces: Range<usize>) -> bool {
        let (its_type, text) = (self.header.types[field], self.text(pieces.clone()));
        if *self.header.delimiter != *b"," {
            return its_type.fits(text);
        }
        // Here a bracket that is still open is a list that goes on in the next piece.
        let count = |bracket: u8| memchr::memchr_iter(bracket, text).count();
        let is_whole =
            || count(b'[') == count(b']') && (pieces.len() == 1 || !text.ends_with(b",") && text[0] != b',');
        // Only a list of resources has `=`.
        let takes_resource = its_type == Type::List && text.contains(&b'=');
        its_type.fits(text) && !takes_resource && (!matches!(its_type, Type::Id | Type::List) || is_whole())
    }

    fn may_take_several(&self, field: usize) -> bool {
        let its_type = self.header.types[field];
        its_type.is_free()
            || (*self.header.delimiter == *b"," && matches!(its_type, Type::Id | Type::List | Type::Tres))
    }

    /// The first piece of each field, and then the number of pieces. Where there is a choice, the surplus goes to
    /// the first field that can take it if `is_greedy`, and otherwise to the last.
    fn assign(&self, is_greedy: bool) -> Option<Vec<usize>> {
        let surplus = self.ends.len() - self.header.types.len();
        let (mut firsts, mut dead_ends) = (vec![0], vec![false; self.header.types.len() * (surplus + 1)]);
        self.assign_rest(&mut firsts, &mut dead_ends, is_greedy).then_some(firsts)
    }

    /// `dead_ends` marks each field and first piece from which the rest is known not to fit.
    fn assign_rest(&self, firsts: &mut Vec<usize>, dead_ends: &mut [bool], is_greedy: bool) -> bool {
        let (field, fields) = (firsts.len() - 1, self.header.types.len());
        let (first, surplus) = (firsts[field], self.ends.len() - fields);
        if field == fields {
            return first == self.ends.len();
        }
        if std::mem::replace(&mut dead_ends[field * (surplus + 1) + first - field], true) {
            return false;
        }
        let spare = if self.may_take_several(field) { surplus - (first - field) } else { 0 };
        (0..=spare).any(|turn| {
            let next = first + 1 + if is_greedy { spare - turn } else { turn };
            firsts.truncate(field + 1);
            firsts.push(next);
            let is_open = if field + 1 == fields {
                next == self.ends.len()
            } else {
                !dead_ends[(field + 1) * (surplus + 1) + next - field - 1]
            };
            is_open && self.fits(field, first..next) && self.assign_rest(firsts, dead_ends, is_greedy)
        })
    }

    /// Whether the last pieces are a row with another id, as when a row was cut off and the next written after it.
    fn ends_in_another_row(&self, firsts: &[usize]) -> bool {
        let (fields, Some(id)) = (self.header.types.len(), self.header.id) else { return false };
        let shift = self.ends.len() - fields;
        if firsts[id + 1] == id + 1 + shift
            || !(1..fields).all(|at| self.fits(at, at + shift..at + shift + 1))
        {
            return false;
        }
        // The other row's first piece is joined to the end of the cut one. As an id, it has as many digits as ours.
        let digits = self.text(0..1).iter().take_while(|byte| byte.is_ascii_digit()).count();
        let joined = self.text(shift..shift + 1);
        id > 0
            || (joined.len().saturating_sub(64)..joined.len()).any(|at| {
                joined[at..].iter().take_while(|byte| byte.is_ascii_digit()).count() >= digits
                    && Type::Id.fits(&joined[at..])
            })
    }
}
