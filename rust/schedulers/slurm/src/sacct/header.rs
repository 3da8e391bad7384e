//! The header line, which gives a dump's delimiter and its fields.

use classad::Name;
use hashbrown::HashMap;

use super::fields;
use crate::values::Type;

const MOST_FIELDS: usize = 256;
const LONGEST_DELIMITER: usize = 16;

/// A field that is made from the suffix of `ReqMem`.
pub const REQ_MEM_PER: &str = "ReqMemPer";

#[derive(Debug)]
pub struct Header {
    pub delimiter: Box<[u8]>,
    /// By position. The output of `-p` has one more than it has names, for what follows the last delimiter.
    pub types: Box<[Type]>,
    /// Each name once, with its position.
    pub names: Box<[(Name, usize)]>,
    positions: HashMap<u64, usize>,
    /// The position of the job's id.
    pub id: Option<usize>,
    pub state: Option<usize>,
    pub request: Option<usize>,
    /// A bit for each of the first 128 fields that seldom holds a letter.
    pub numeric: u128,
    /// The positions of the times and of `Elapsed`, each with its usual length.
    pub clocks: Box<[(usize, usize)]>,
    /// How many of the names are those of fields that `sacct` has, in its own spelling.
    exact: usize,
}

impl Header {
    /// `line` has no `\n`.
    pub fn parse(line: &[u8]) -> Option<Header> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric();
        let (first, rest) = line.split_at(line.iter().position(|byte| !is_in_name(byte))?);
        fields::find(first)?;
        let delimiter = &rest[..rest.iter().position(is_in_name).unwrap_or(rest.len())];
        if delimiter.len() > LONGEST_DELIMITER || delimiter.iter().all(|&byte| byte == b' ') {
            return None;
        }
        let (mut types, mut names, mut positions) = (Vec::new(), Vec::new(), HashMap::new());
        let (mut start, mut known, mut exact) = (0, 0, 0);
        for end in memchr::memmem::find_iter(line, delimiter).chain([line.len()]) {
            let spelling = &line[start..end];
            if start == line.len() {
                types.push(Type::Nothing);
                break;
            }
            if types.len() == MOST_FIELDS
                || !spelling.first()?.is_ascii_alphabetic()
                || !spelling.iter().all(is_in_name)
            {
                return None;
            }
            // A later release may have added a field.
            let field = fields::find(spelling);
            known += usize::from(field.is_some());
            exact += usize::from(field.is_some_and(|(name, _)| name.as_bytes() == spelling));
            let name = Name::new(field.map_or(spelling, |(name, _)| name.as_bytes()));
            if !name.matches(REQ_MEM_PER.as_bytes()) && positions.try_insert(name.key(), types.len()).is_ok()
            {
                names.push((name, types.len()));
            }
            types.push(field.map_or(Type::Word, |(_, its_type)| its_type));
            start = end + delimiter.len();
        }
        let position = |name: &str| positions.get(&classad::name_key(name.as_bytes())).copied();
        let times = (0..types.len()).filter(|&at| types[at] == Type::Time).map(|at| (at, 19));
        let numeric = (0..types.len().min(128)).filter(|&at| types[at].is_numeric());
        (known * 3 >= names.len() * 2).then_some(())?;
        Some(Header {
            delimiter: delimiter.into(),
            id: position("JobID").or(position("JobIDRaw")),
            state: position("State"),
            request: position("ReqMem"),
            numeric: numeric.fold(0, |mask, at| mask | 1 << at),
            clocks: times.chain(position("Elapsed").map(|at| (at, 8))).collect(),
            types: types.into(),
            names: names.into(),
            positions,
            exact,
        })
    }

    /// Whether no other program is likely to have written it. Many tables have columns such as `User` and `Start`.
    pub fn is_surely_of_sacct(&self) -> bool {
        (self.id.is_some() && self.exact * 2 > self.names.len())
            || (self.exact == self.names.len() && self.exact >= 2 && *self.delimiter == *b"|")
            || (self.exact == self.names.len() && self.exact >= 4)
    }

    #[inline]
    pub fn position(&self, name: &Name) -> Option<usize> {
        self.positions.get(&name.key()).copied()
    }

    /// Whether the last field may go on in the next line.
    pub fn is_open_ended(&self) -> bool {
        self.types.last().is_some_and(|last| last.is_free())
    }
}

impl PartialEq for Header {
    fn eq(&self, other: &Header) -> bool {
        (&self.delimiter, &self.types, &self.names) == (&other.delimiter, &other.types, &other.names)
    }
}
