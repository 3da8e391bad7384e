//! The attributes that events assign directly, stored as `Name = value` lines. They are kept for every job
//! until the log ends, so common names are shortened to one byte.

use classad::{Syntax, Value};

use crate::condor::ads::on_one_line;

const COMMON_NAMES: [&str; 19] = [
    "JobCurrentStartDate",
    "ImageSize",
    "ResidentSetSize",
    "ProportionalSetSize",
    "CompletionDate",
    "ExitBySignal",
    "ExitCode",
    "LastLocalUserCpu",
    "LastLocalSysCpu",
    "LastRemoteUserCpu",
    "LastRemoteSysCpu",
    "LocalUserCpu",
    "LocalSysCpu",
    "RemoteUserCpu",
    "RemoteSysCpu",
    "RemoveReason",
    "HoldReason",
    "HoldReasonCode",
    "HoldReasonSubCode",
];

/// The one-byte code of `COMMON_NAMES[0]`. Names are ASCII, so a code cannot be mistaken for one.
const FIRST_SHORT_NAME: u8 = 0x80;

/// Appends an attribute's line, unless it is undefined.
pub fn write_line(name: &str, value: Value<'_>, out: &mut Vec<u8>) {
    write_after(&[name.as_bytes(), b" = "], value, out);
}

/// Like [`write_line`], but shortens common names. The result is for [`Settings::replace`].
#[inline]
pub fn write_short_line(name: &str, value: Value<'_>, out: &mut Vec<u8>) {
    match COMMON_NAMES.iter().position(|&common| common == name) {
        Some(nth) => write_after(&[&[FIRST_SHORT_NAME + nth as u8]], value, out),
        None => write_line(name, value, out),
    }
}

#[inline]
fn write_after(lead: &[&[u8]], value: Value<'_>, out: &mut Vec<u8>) {
    if !value.is_undefined() {
        lead.iter().for_each(|part| out.extend_from_slice(part));
        on_one_line(out, |out| value.write(Syntax::Old, out));
        out.push(b'\n');
    }
}

/// An event's code, and the code of the event that it repeats if it is an information event. A later event
/// replaces the lines of an earlier one with the same topic.
pub type Topic = [u8; 2];

/// For the latest event of each topic, oldest first: the topic, the length of its lines, and the lines.
#[derive(Default)]
pub struct Settings(Box<[u8]>);

const HEAD: usize = size_of::<Topic>() + size_of::<u32>();

impl Settings {
    pub fn replace(&mut self, topic: Topic, lines: &[u8]) {
        let others = || self.parts().filter(|part| !part.starts_with(&topic));
        let mut all = Vec::with_capacity(others().map(<[u8]>::len).sum::<usize>() + HEAD + lines.len());
        let len = (lines.len() as u32).to_le_bytes();
        others().chain([&topic, &len[..], lines]).for_each(|bytes| all.extend_from_slice(bytes));
        self.0 = all.into();
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        for mut line in self.parts().flat_map(|part| part[HEAD..].split_inclusive(|&byte| byte == b'\n')) {
            if let [short @ FIRST_SHORT_NAME..=u8::MAX, value @ ..] = line {
                out.extend_from_slice(COMMON_NAMES[usize::from(short - FIRST_SHORT_NAME)].as_bytes());
                out.extend_from_slice(b" = ");
                line = value;
            }
            out.extend_from_slice(line);
        }
    }

    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let [_, _, len @ ..] = *rest.first_chunk::<HEAD>()?;
            rest.split_off(..HEAD + u32::from_le_bytes(len) as usize)
        })
    }
}
