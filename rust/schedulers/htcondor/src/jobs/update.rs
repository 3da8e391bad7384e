//! What is kept of one event or ad.

use jobs::UpdateRole;
use jobs::facts::{take, take_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpdateKind {
    /// An event that does not prove that there is a job, such as a generic one.
    Information,
    /// An event of a job that is on a machine, which changes no state.
    Activity,
    /// The job's output, or its checkpoint, reached the access point.
    Output,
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
    /// A dataflow job's output was up to date, or a DAG node's PRE script skipped it.
    Skip,
    /// A DAG node's POST script ended.
    PostScript,
    /// A cluster whose jobs are made a few at a time was submitted.
    FactoryBegin,
    FactoryEnd,
    /// The ad of the copy that the job router made of this job.
    RoutedCopy,
    /// Ads, from the least trusted to the most.
    StartdAd,
    EpochAd,
    JobAd,
}

impl UpdateKind {
    const ALL: [UpdateKind; 20] = {
        use UpdateKind::*;
        [
            Information,
            Activity,
            Output,
            Submit,
            Execute,
            Suspend,
            Resume,
            Interrupt,
            Hold,
            Release,
            Terminate,
            Remove,
            Skip,
            PostScript,
            FactoryBegin,
            FactoryEnd,
            RoutedCopy,
            StartdAd,
            EpochAd,
            JobAd,
        ]
    };

    /// Only its facts matter, so several in a row can be kept as one.
    #[inline]
    pub fn can_merge(self) -> bool {
        self <= UpdateKind::Activity
    }

    #[inline]
    pub fn changes_state(self) -> bool {
        self >= UpdateKind::Submit
    }

    #[inline]
    pub fn is_ad(self) -> bool {
        self >= UpdateKind::RoutedCopy
    }

    #[inline]
    pub fn ends_job(self) -> bool {
        (UpdateKind::Terminate..=UpdateKind::PostScript).contains(&self)
    }
}

pub fn role(update: &[u8]) -> UpdateRole {
    match Update::first(update).kind {
        UpdateKind::FactoryBegin => UpdateRole::OpensGroup,
        UpdateKind::FactoryEnd => UpdateRole::ClosesGroup,
        UpdateKind::Submit | UpdateKind::Execute => UpdateRole::ShowsJob,
        kind if kind.is_ad() => UpdateRole::ShowsJob,
        _ => UpdateRole::FollowsJob,
    }
}

#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub kind: UpdateKind,
    /// NaN if the record has no time.
    pub time: f64,
    /// Packed facts. Those of an ad's job are followed by those of its latest run.
    pub facts: &'a [u8],
}

/// The kind, the time, and the length of the facts.
const HEADER: usize = 13;

impl<'a> Update<'a> {
    /// Appends an update with the facts that `pack` appends, and says whether there were any.
    #[inline(always)]
    pub fn write(
        kind: UpdateKind,
        time: Option<f64>,
        out: &mut Vec<u8>,
        pack: impl FnOnce(&mut Vec<u8>),
    ) -> bool {
        let mut header = [kind as u8; HEADER];
        header[1..9].copy_from_slice(&time.unwrap_or(f64::NAN).to_le_bytes());
        out.extend_from_slice(&header);
        let start = out.len();
        pack(out);
        let len = (out.len() - start) as u32;
        out[start - 4..start].copy_from_slice(&len.to_le_bytes());
        len > 0
    }

    #[inline]
    pub fn first(mut bytes: &'a [u8]) -> Update<'a> {
        Update::take(&mut bytes)
    }

    #[inline]
    pub fn all(mut bytes: &'a [u8]) -> impl Iterator<Item = Update<'a>> {
        std::iter::from_fn(move || (!bytes.is_empty()).then(|| Update::take(&mut bytes)))
    }

    #[inline]
    fn take(bytes: &mut &'a [u8]) -> Update<'a> {
        let kind =
            UpdateKind::ALL.get(usize::from(take::<1>(bytes)[0])).copied().unwrap_or(UpdateKind::Information);
        Update { kind, time: f64::from_le_bytes(take(bytes)), facts: take_bytes(bytes) }
    }

    /// Changes the time of each update in `bytes`.
    pub fn retime(mut bytes: &mut [u8], change: impl Fn(f64) -> f64) {
        while bytes.len() >= HEADER {
            let update = Update::first(bytes);
            let (time, len) = (change(update.time), HEADER + update.facts.len());
            bytes[1..9].copy_from_slice(&time.to_le_bytes());
            bytes = &mut bytes[len..];
        }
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
