//! One event or ad, as it is kept.

use crate::view::facts::{take, take_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Happening {
    /// An event that does not show that there is a job, such as the end of a DAG's POST script.
    Remark,
    /// An event of a job that is on a machine, which changes nothing.
    Activity,
    Submit,
    Execute,
    Suspend,
    Resume,
    /// An eviction, or the loss of the shadow or the machine.
    Interrupt,
    Hold,
    Release,
    Terminate,
    Remove,
    /// A dataflow job's output was up to date.
    Skip,
    /// Stands for all the events so far, of a job that has had very many.
    Digest,
    /// Ads, from the least trusted to the most.
    StartdAd,
    EpochAd,
    JobAd,
}

impl Happening {
    const ALL: [Happening; 16] = {
        use Happening::*;
        [
            Remark, Activity, Submit, Execute, Suspend, Resume, Interrupt, Hold, Release, Terminate, Remove,
            Skip, Digest, StartdAd, EpochAd, JobAd,
        ]
    };

    #[inline]
    pub fn is_aside(self) -> bool {
        self <= Happening::Activity
    }

    #[inline]
    pub fn is_ad(self) -> bool {
        self >= Happening::StartdAd
    }

    #[inline]
    pub fn ends_job(self) -> bool {
        matches!(self, Happening::Terminate | Happening::Remove | Happening::Skip)
    }
}

#[derive(Clone, Copy)]
pub struct Note<'a> {
    pub happening: Happening,
    /// NaN if the record has no time.
    pub time: f64,
    /// Packed facts. Those of an ad's job are followed by those of its latest run.
    pub facts: &'a [u8],
}

impl<'a> Note<'a> {
    #[inline]
    pub fn write(happening: Happening, time: f64, out: &mut Vec<u8>, pack: impl FnOnce(&mut Vec<u8>)) {
        let mut header = [happening as u8; 13];
        header[1..9].copy_from_slice(&time.to_le_bytes());
        out.extend_from_slice(&header);
        let start = out.len();
        pack(out);
        let len = (out.len() - start) as u32;
        out[start - 4..start].copy_from_slice(&len.to_le_bytes());
    }

    #[inline]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        Note::write(self.happening, self.time, out, |out| out.extend_from_slice(self.facts));
    }

    #[inline]
    pub fn take(bytes: &mut &'a [u8]) -> Note<'a> {
        let happening = Happening::ALL[usize::from(take::<1>(bytes)[0] & 15)];
        Note { happening, time: f64::from_le_bytes(take(bytes)), facts: take_bytes(bytes) }
    }

    #[inline]
    pub fn all(mut bytes: &'a [u8]) -> impl Iterator<Item = Note<'a>> {
        std::iter::from_fn(move || (!bytes.is_empty()).then(|| Note::take(&mut bytes)))
    }

    #[inline]
    pub fn known_time(&self) -> Option<f64> {
        Some(self.time).filter(|time| !time.is_nan())
    }

    /// One log may have fractions of a second where another has none.
    #[inline]
    pub fn second(&self) -> i64 {
        self.time as i64
    }
}
