//! The JSON lines of Open Cluster Scheduler, with the groups under `usage` flattened.

use std::ops::Range;

use classad::{Arena, Attribute, Attributes, Field, Name, Value, name_key};
use jiter::{Jiter, JiterError, Peek};

use super::fields::{
    ARID, CATEGORY, EXIT_STATUS, FIELDS, JOB_NUMBER, PE_TASKID, QNAME, Report, TABLE, Type, position,
};
use super::line::Line;

/// Fields that are left out when unset. They get the value that the other dialects write.
const NONE_IF_UNSET: [usize; 4] = [position("project"), position("granted_pe"), PE_TASKID, CATEGORY];

/// The groups under `usage` that the scheduler itself writes.
const STANDARD_GROUPS: [u64; 3] = [name_key(b"rusage"), name_key(b"eusage"), name_key(b"usage")];

/// Where a value lies in the line, and how it is spelled.
#[derive(Clone, Default)]
struct Slot {
    cell: Range<usize>,
    spelling: Spelling,
    /// It is in a group of the site's own, which may repeat a standard name.
    is_sites: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Spelling {
    #[default]
    Absent,
    Number,
    /// The cell is what stands between the quotes.
    String,
    /// Anything else, which is given as its JSON text.
    Raw,
}

/// A key that accounting(5) does not have, such as `submit_cmd_line` or a site's own usage value.
struct Other {
    key: u64,
    name: Range<usize>,
    slot: Slot,
    is_usage: bool,
}

/// The places of one line's values, which are decoded only when asked for.
pub struct Object {
    known: [Slot; FIELDS.len()],
    others: Vec<Other>,
    /// The names of `others`, end to end.
    names: Vec<u8>,
    report: Option<Report>,
}

impl Default for Object {
    fn default() -> Self {
        Self {
            known: std::array::from_fn(|_| Slot::default()),
            others: Vec::new(),
            names: Vec::new(),
            report: None,
        }
    }
}

impl Object {
    /// Real rows have fewer than ten unknown keys, and they are searched one by one.
    const MOST_OTHERS: usize = 1000;

    pub fn split(&mut self, line: &[u8]) -> Line {
        self.known.fill(Slot::default());
        self.others.clear();
        self.names.clear();
        let mut json = Jiter::new(line).with_allow_inf_nan();
        if self.members(&mut json, 0, false).and_then(|()| json.finish()).is_err() {
            return Line::Damaged("the line is not one JSON object");
        }
        if self.others.len() > Self::MOST_OTHERS {
            return Line::Damaged("the row has more than 1,000 unknown keys");
        }
        self.report = None;
        if let (Some(time), Some(kind)) = (self.other(name_key(b"time")), self.other(name_key(b"type"))) {
            if line[kind.slot.cell.clone()] != *b"acct" {
                return Line::OtherReport;
            }
            let exit_status = &line[self.known[EXIT_STATUS].cell.clone()];
            self.report = Some(Report::new(line, time.slot.cell.clone(), exit_status));
            self.others.retain(|other| ![name_key(b"time"), name_key(b"type")].contains(&other.key));
        }
        if [JOB_NUMBER, QNAME].iter().any(|&index| self.known[index].spelling == Spelling::Absent) {
            return Line::Damaged("the row has no job_number or no qname");
        }
        let fits = |slot: &Slot| matches!(slot.spelling, Spelling::Absent | Spelling::Number);
        if FIELDS.iter().zip(&self.known).any(|((_, kind), slot)| kind.is_numeric() && !fits(slot)) {
            return Line::Damaged("the row has text where a number belongs");
        }
        Line::JsonRow
    }

    /// Whether the row that was just split is from a `reporting` file.
    pub fn is_reported(&self) -> bool {
        self.report.is_some()
    }

    /// The `type` of a row of a `reporting` file that was just split.
    pub fn report_type<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        Some(&line[self.other(name_key(b"type"))?.slot.cell.clone()])
    }

    /// `depth` is 1 in `usage`, and 2 in its groups.
    fn members(&mut self, json: &mut Jiter<'_>, depth: u8, is_sites: bool) -> Result<(), JiterError> {
        let mut next = json.next_object_bytes()?;
        while let Some(name) = next {
            let key = name_key(name);
            let known =
                if key == const { name_key(b"pe_task_id") } { Some(PE_TASKID) } else { TABLE.find_key(key) };
            let name_start = self.names.len();
            if known.is_none() {
                self.names.extend_from_slice(name);
            }
            let peek = json.peek()?;
            if peek == Peek::Object && (depth == 1 || depth == 0 && key == const { name_key(b"usage") }) {
                let is_standard = STANDARD_GROUPS.contains(&key);
                self.members(json, depth + 1, depth == 1 && !is_standard)?;
            } else {
                let slot = Slot { is_sites, ..Slot::read(json, peek)? };
                match known {
                    Some(index) => self.known[index].offer(slot),
                    None => self.offer(Other {
                        key,
                        name: name_start..self.names.len(),
                        slot,
                        is_usage: depth > 0,
                    }),
                }
            }
            next = json.next_key_bytes()?;
        }
        Ok(())
    }

    fn offer(&mut self, new: Other) {
        let has_room = self.others.len() <= Self::MOST_OTHERS;
        match self.others.iter_mut().find(|other| other.key == new.key) {
            Some(other) if other.slot.is_sites && !new.slot.is_sites => *other = new,
            None if has_room => self.others.push(new),
            _ => {}
        }
    }

    fn other(&self, key: u64) -> Option<&Other> {
        self.others.iter().find(|other| other.key == key)
    }
}

impl Slot {
    /// A standard value counts before a site's, in whichever order the keys are.
    #[inline]
    fn offer(&mut self, new: Slot) {
        let outranks = self.is_sites && !new.is_sites && new.spelling != Spelling::Absent;
        if self.spelling == Spelling::Absent || outranks {
            *self = new;
        }
    }

    fn read(json: &mut Jiter<'_>, peek: Peek) -> Result<Self, JiterError> {
        let start = json.current_index();
        let spelling = if peek == Peek::String {
            let length = json.known_bytes()?.len();
            return Ok(Self {
                cell: start + 1..start + 1 + length,
                spelling: Spelling::String,
                is_sites: false,
            });
        } else if peek.is_num() {
            json.known_number_bytes(peek)?;
            Spelling::Number
        } else {
            json.known_skip(peek)?;
            if peek == Peek::Null { Spelling::Absent } else { Spelling::Raw }
        };
        Ok(Self { cell: start..json.current_index(), spelling, is_sites: false })
    }

    fn decode<'a>(&self, kind: Type, line: &'a [u8], arena: &'a Arena) -> Option<Value<'a>> {
        let text = &line[self.cell.clone()];
        Some(match self.spelling {
            Spelling::Absent => return None,
            Spelling::Number => kind.decode(line, self.cell.clone(), arena),
            Spelling::String if text.contains(&b'\\') => {
                let mut json = Jiter::new(&line[self.cell.start - 1..]);
                Value::Str(
                    json.next_str().map_or(text, |plain| arena.bump().alloc_slice_copy(plain.as_bytes())),
                )
            }
            Spelling::String | Spelling::Raw => Value::Str(text),
        })
    }
}

pub struct JsonRow<'a> {
    pub line: &'a [u8],
    pub object: &'a Object,
}

impl JsonRow<'_> {
    fn known<'a>(&'a self, index: usize, arena: &'a Arena) -> Option<Field<'a>> {
        let value = match self.object.known[index].decode(FIELDS[index].1, self.line, arena) {
            None if NONE_IF_UNSET.contains(&index) => Value::Str(b"NONE"),
            Some(Value::Str(b"" | b"-")) if index == CATEGORY => Value::Str(b"NONE"),
            None if index == ARID => Value::Int(0),
            value => value?,
        };
        Some(Field::Value(value))
    }

    fn other<'a>(&'a self, other: &Other, arena: &'a Arena) -> Option<Field<'a>> {
        let is_whole =
            !other.is_usage && !self.line[other.slot.cell.clone()].iter().any(|byte| b".eE".contains(byte));
        other.slot.decode(if is_whole { Type::Int } else { Type::Real }, self.line, arena).map(Field::Value)
    }
}

impl Attributes for JsonRow<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match (TABLE.find(name), self.object.other(name.key())) {
            (Some(index), _) => self.known(index, arena),
            (None, Some(other)) => self.other(other, arena),
            (None, None) => self.object.report?.get(name),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let Object { others, names, report, .. } = self.object;
        let mut all = bumpalo::collections::Vec::with_capacity_in(FIELDS.len() + others.len(), arena.bump());
        let known = FIELDS.iter().enumerate();
        all.extend(known.filter_map(|(index, (name, _))| Some((name.as_bytes(), self.known(index, arena)?))));
        all.extend(
            others.iter().filter_map(|other| Some((&names[other.name.clone()], self.other(other, arena)?))),
        );
        let reported = report.iter().flat_map(|report| report.all());
        all.extend(reported.filter(|(name, _)| self.object.other(name_key(name)).is_none()));
        all.into_bump_slice()
    }
}
