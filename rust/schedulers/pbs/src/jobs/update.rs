//! What is kept of one record.

use jobs::facts::{FactSet, Facts, take};

/// The records that change a job, by their codes.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Queued,
    Started,
    Requeued,
    Ended,
    Deleted,
    Aborted,
    Suspended,
    Resumed,
    /// A record that changes no job, and only shows how far its server's log goes.
    Other,
}

impl Event {
    const ALL: [Event; 9] = {
        use Event::*;
        [Queued, Started, Requeued, Ended, Deleted, Aborted, Suspended, Resumed, Other]
    };

    #[inline]
    pub fn of_code(code: &[u8]) -> Event {
        b"QSREDAzr".iter().position(|&known| code == [known]).map_or(Event::Other, |at| Event::ALL[at])
    }
}

#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub event: Event,
    /// The record names hosts, which a query that needs no hosts must still know.
    pub was_placed: bool,
    /// The low bits of `run_count`, which tell apart runs that ended in the same second.
    pub run_count: u8,
    /// A hash of the server's name, or 0.
    pub server: u32,
    /// The line's date and time.
    pub time: f64,
    /// How far ahead `time` is of the same moment in epoch seconds, in half hours, if the record has both.
    pub zone_error: Option<i8>,
    /// `ctime`, or 0.
    pub created: u32,
    pub facts: &'a [u8],
}

impl<'a> Update<'a> {
    /// Appends the update, with those of `facts` that are `kept` in place of its own.
    #[inline(always)]
    pub fn write(&self, facts: &Facts<'_>, kept: FactSet, out: &mut Vec<u8>) {
        let mut header = [0; 19];
        header[0] = self.event as u8 | u8::from(self.was_placed) << 7;
        header[1] = self.run_count;
        header[2] = self.zone_error.unwrap_or(i8::MIN) as u8;
        header[3..7].copy_from_slice(&self.server.to_le_bytes());
        header[7..11].copy_from_slice(&self.created.to_le_bytes());
        header[11..].copy_from_slice(&self.time.to_le_bytes());
        out.extend_from_slice(&header);
        facts.pack(kept, out);
    }

    #[inline(always)]
    pub fn of(mut bytes: &'a [u8]) -> Update<'a> {
        let [first, run_count, zone_error] = take(&mut bytes);
        Update {
            event: Event::ALL[usize::from(first & 0x7f) % Event::ALL.len()],
            was_placed: first >> 7 == 1,
            run_count,
            zone_error: Some(zone_error as i8).filter(|&error| error != i8::MIN),
            server: u32::from_le_bytes(take(&mut bytes)),
            created: u32::from_le_bytes(take(&mut bytes)),
            time: f64::from_le_bytes(take(&mut bytes)),
            facts: bytes,
        }
    }
}
