//! The lines that say what a run used, and who ended it. They are most of a log's text.

use classad::Value;

use super::body::Body;
use super::byte_pattern::{BytePattern, pair};
use super::keys::Key;
use super::text::{after, integer, lines, trim_end, trim_start};

const USUAL_TIMES: &[u8] = b"Usr 0 00:00:00, Sys 0 00:00:00";

impl<'t> Body<'t> {
    /// Reads each line of `text` as [`usage`](Body::usage), except those that start with a flag.
    pub fn usages(&mut self, mut text: &'t [u8]) {
        loop {
            let mut rest = lines(self.usual_usages(text));
            let Some(line) = rest.next() else { break };
            _ = line[0] == b'(' || self.usage(line);
            text = rest.0;
        }
    }

    /// Takes a trimmed line, if it is of usage.
    #[inline]
    pub fn usage(&mut self, line: &'t [u8]) -> bool {
        match line {
            [b'0'..=b'9' | b'-', ..] => self.amount(line).is_some(),
            [b'U', b's', b'r', b' ', ..] => self.cpu_time(line).is_some(),
            _ => self.ending(line) || (!line.starts_with(b"Reason:") && self.table.push(line)),
        }
    }

    /// Reads as many lines of usage as are, to the byte, as HTCondor writes them, and gives the text after
    /// them. Such lines need no search for their ends.
    #[inline]
    pub fn usual_usages(&mut self, mut text: &'t [u8]) -> &'t [u8] {
        while let Some(rest) = self.usual_cpu_time(text) {
            text = rest;
        }
        while let Some(rest) = self.usual_amount(text) {
            text = rest;
        }
        self.table.push_usual(text)
    }

    /// `Usr 0 00:01:00, Sys 0 00:00:00  -  Run Remote Usage`
    fn cpu_time(&mut self, line: &'t [u8]) -> Option<()> {
        let (times, key) = with_cpu_label(|label| line.strip_suffix(label))?;
        self.text(key, trim_end(trim_end(times).strip_suffix(b"-")?));
        Some(())
    }

    #[inline(always)]
    fn usual_cpu_time(&mut self, text: &'t [u8]) -> Option<&'t [u8]> {
        let (times, rest) = text.strip_prefix(b"\t\t")?.split_at_checked(USUAL_TIMES.len())?;
        let rest = rest.strip_prefix(b"  -  ").filter(|_| are_usual(times))?;
        let (rest, key) = with_cpu_label(
            #[inline(always)]
            |label| rest.strip_prefix(label)?.strip_prefix(b"\n"),
        )?;
        self.set(key, Value::Str(times));
        Some(rest)
    }

    /// `848  -  Run Bytes Received By Job`
    fn amount(&mut self, line: &'t [u8]) -> Option<()> {
        let (amount, rest) = integer(line)?;
        let (_, key) = amount_label(after(trim_start(rest), "-")?)?;
        self.set_amount(key, amount);
        Some(())
    }

    #[inline(always)]
    fn usual_amount(&mut self, text: &'t [u8]) -> Option<&'t [u8]> {
        let (amount, rest) = integer(text.strip_prefix(b"\t")?)?;
        let (unit, key) = amount_label(rest.strip_prefix(b"  -  ")?)?;
        let rest = (unit.strip_prefix(b" By Job\n"))
            .or_else(|| unit.strip_prefix(b" of job (MB)\n"))
            .or_else(|| unit.strip_prefix(b" of job (KB)\n"))?;
        self.set_amount(key, amount);
        Some(rest)
    }

    #[inline(always)]
    fn set_amount(&mut self, key: Key, amount: i64) {
        match key {
            Key::MemoryUsage | Key::ResidentSetSize | Key::ProportionalSetSize => {
                self.natural(key, Some((amount, b"")));
            }
            _ => self.set(key, Value::Real(amount as f64)),
        }
    }

    #[inline]
    pub fn ending(&mut self, line: &'t [u8]) -> bool {
        let is_ending = line.starts_with(b"Job terminated of its own accord at ")
            || (line.starts_with(b"Job terminated by ") && line.ends_with(b")."));
        if is_ending {
            self.text(Key::ToE, line);
        }
        is_ending
    }
}

/// What `strip` makes of the first label that it accepts, and that label's field. Each label is a constant
/// in its own call, so that it is compared in place.
macro_rules! first_label {
    ($strip:expr, $($label:literal $key:ident)*) => {{
        $(if let Some(rest) = $strip(&$label[..]) {
            return Some((rest, Key::$key));
        })*
        None
    }};
}

#[inline(always)]
fn with_cpu_label<'t>(strip: impl Fn(&[u8]) -> Option<&'t [u8]>) -> Option<(&'t [u8], Key)> {
    first_label! {
        strip,
        b"Run Remote Usage" RunRemoteUsage
        b"Run Local Usage" RunLocalUsage
        b"Total Remote Usage" TotalRemoteUsage
        b"Total Local Usage" TotalLocalUsage
    }
}

#[inline(always)]
fn amount_label(text: &[u8]) -> Option<(&[u8], Key)> {
    first_label! {
        |label: &[u8]| text.strip_prefix(label),
        b"MemoryUsage" MemoryUsage
        b"ResidentSetSize" ResidentSetSize
        b"Run Bytes Sent" SentBytes
        b"Run Bytes Received" ReceivedBytes
        b"Total Bytes Sent" TotalSentBytes
        b"Total Bytes Received" TotalReceivedBytes
        b"ProportionalSetSize" ProportionalSetSize
    }
}

#[inline(always)]
fn are_usual(times: &[u8]) -> bool {
    // Two halves that overlap, so that each is one vector.
    static FRONT: BytePattern<16> = BytePattern::new(USUAL_TIMES.split_at(16).0);
    static BACK: BytePattern<16> = BytePattern::new(USUAL_TIMES.split_at(USUAL_TIMES.len() - 16).1);
    let halves = times.first_chunk().zip(times.last_chunk()).filter(|_| times.len() == USUAL_TIMES.len());
    halves.is_some_and(|(front, back)| FRONT.constant_fits(front) & BACK.constant_fits(back))
}

/// The sum of `Usr 0 00:01:00, Sys 0 00:00:02`, which is in days, hours, minutes and seconds.
#[inline]
pub fn cpu_seconds(times: &[u8]) -> Option<f64> {
    if are_usual(times) {
        let both = |at| u32::from(pair(times, at)) + u32::from(pair(times, at + "Usr 0 00:00:00, ".len()));
        // A space counts as a 0.
        return Some(f64::from(((both(3) * 24 + both(6)) * 60 + both(9)) * 60 + both(12)));
    }
    let mut bytes = times.iter();
    let mut seconds = 0.0;
    for unit in [86400.0, 3600.0, 60.0, 1.0, 86400.0, 3600.0, 60.0, 1.0] {
        let mut number = u32::from(bytes.find(|byte| byte.is_ascii_digit())? & 15);
        while let Some(digit @ b'0'..=b'9') = bytes.next() {
            number = number.checked_mul(10)?.checked_add(u32::from(digit & 15))?;
        }
        seconds += unit * f64::from(number);
    }
    Some(seconds)
}
