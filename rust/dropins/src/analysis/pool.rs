//! Reads the jobs and slots, keeping only the attributes that matching can read. Jobs are read first, to
//! learn which slot attributes they use. The slots then show which job attributes matter, and jobs that agree
//! on those are grouped into one kind.

use std::sync::Arc;

use classad::{Arena, Attributes, Listed, Name};
use fastlog_core::Result;
use fastlog_core::engine::{Context, Sink, Wait};
use fastlog_core::query::Query;
use fastlog_core::query::table::Layout;
use fastlog_core::record::{Row, Rows};
use hashbrown::{HashMap, HashSet};
use jiff::tz::TimeZone;

use super::ad::{Ad, Dependencies, Interner, any_name};
use super::drain::Drained;
use super::folded::Folded;
use super::job_status::JobStatus;
use crate::condor::job::universe;
use crate::queue::state::{JobId, State};
use crate::{Record, name};

/// Jobs keep all their attributes until the slots have been read.
static WHOLE: Layout = Layout::Fields { also: Vec::new() };

pub struct Pool {
    pub context: Arc<Context>,
    /// In id order.
    pub jobs: Vec<Job>,
    /// What to report on: each job, or each autocluster for `:summary` and `:reverse`.
    pub groups: Vec<Group>,
    pub kinds: Vec<Kind>,
    /// In file order.
    pub slots: Vec<Slot>,
    pub dependencies: Dependencies,
}

pub struct Job {
    pub id: JobId,
    pub owner: Box<[u8]>,
    pub state: Option<State>,
    pub autocluster: Option<i64>,
    pub status: JobStatus,
    user: Box<[u8]>,
    runs_on_slots: bool,
    packed: Box<[u8]>,
}

pub struct Group {
    /// Positions in [`Pool::jobs`].
    pub members: Vec<usize>,
    /// The first member's attributes that matching can read, as written.
    pub ad: Ad,
    pub kind: usize,
}

/// A set of jobs that match every slot in the same way.
pub struct Kind {
    pub ad: Ad,
    pub user: Box<[u8]>,
    pub runs_on_slots: bool,
}

pub struct Slot {
    pub ad: Ad,
    /// Present for a partitionable slot.
    pub drained: Option<Ad>,
    pub name: Box<[u8]>,
    pub machine: Box<[u8]>,
    /// `SlotID`, and `DSlotId` for a dynamic slot.
    pub ids: (i64, Option<i64>),
    pub dynamic: bool,
    pub offline: bool,
    pub serving: Option<Box<[u8]>>,
}

pub fn requirements() -> &'static Name {
    name!("Requirements")
}

/// Whether a job fits what is left of a slot.
pub fn within_limits() -> &'static Name {
    name!("WithinResourceLimits")
}

pub fn start() -> &'static Name {
    name!("START")
}

impl Pool {
    pub fn read(jobs: &Query, slots: &Query, by_autocluster: bool, wait: Wait<'_>) -> Result<Pool> {
        let context = jobs.context().clone();
        let mut dependencies = Dependencies::default();
        let mut jobs = gather(jobs, Job::read, &mut dependencies, wait)?;
        jobs.sort_by_key(|job| job.id);

        let roots = [requirements(), within_limits(), start()];
        let shown = [name!("GPUs")];
        let wanted: HashSet<Name> = dependencies.mentioned().chain(roots).chain(shown).cloned().collect();
        let read = move |slot: &Row<'_>, interner: &mut Interner| Slot::read(slot, &wanted, interner);
        let mut of_slots = Dependencies::default();
        let slots = gather(slots, read, &mut of_slots, wait)?;

        let mut asked: HashSet<Name> = of_slots.mentioned().chain([requirements()]).cloned().collect();
        dependencies.merge(of_slots);
        let needed = dependencies.closure(roots.map(Name::clone).into());
        asked.retain(|name| needed.contains(name) || needed.contains(any_name()));
        let (groups, kinds) = sort_into_kinds(&mut jobs, by_autocluster, &asked, context.zone.clone());
        Ok(Pool { context, jobs, groups, kinds, slots, dependencies })
    }

    pub fn first(&self, group: &Group) -> &Job {
        &self.jobs[group.members[0]]
    }
}

/// Groups the jobs for the report, and into kinds. `asked` names the job attributes that matching reads.
fn sort_into_kinds(
    jobs: &mut [Job],
    by_autocluster: bool,
    asked: &HashSet<Name>,
    zone: TimeZone,
) -> (Vec<Group>, Vec<Kind>) {
    let autoclusters: Vec<_> = jobs.iter().map(|job| job.autocluster.filter(|_| by_autocluster)).collect();
    let mut order: Vec<usize> = (0..jobs.len()).collect();
    order.sort_by_key(|&job| autoclusters[job]);

    let (mut groups, mut kinds, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    let (mut arena, mut interner) = (Arena::new(zone), Interner::default());
    let everything = HashSet::from([any_name().clone()]);
    for members in order.chunk_by(|&a, &b| autoclusters[a].is_some() && autoclusters[a] == autoclusters[b]) {
        let Job { user, runs_on_slots, packed, .. } = &jobs[members[0]];
        let packed = WHOLE.unpack(packed);
        let fields = Listed::new(packed.all(&arena));
        let ad = interner.part(&fields, asked, &arena);
        let folded = interner.part(&Folded(&ad), asked, &arena);
        let key = (folded.fingerprint(&everything), user, *runs_on_slots);
        let kind = *numbers.entry(key).or_insert_with(|| {
            kinds.push(Kind { ad: folded, user: user.clone(), runs_on_slots: *runs_on_slots });
            kinds.len() - 1
        });
        groups.push(Group { members: members.into(), ad, kind });
        arena.reset();
    }
    drop(numbers);
    jobs.iter_mut().for_each(|job| job.packed = Box::default());
    (groups, kinds)
}

impl Job {
    fn read(row: &Row<'_>, interner: &mut Interner) -> Job {
        let job = Record::of(row);
        let mut packed = Vec::with_capacity(row.text.len() * 2);
        WHOLE.pack(row, &mut packed);
        interner.note_dependencies(job.fields, job.arena);
        let owner = job.string(name!("Owner"));
        let is_local = matches!(universe::of(job), Some(universe::LOCAL | universe::SCHEDULER));
        Job {
            id: JobId::of(job),
            owner: owner.unwrap_or_default().into(),
            state: State::of(job),
            autocluster: job.int(name!("AutoClusterId")).filter(|&id| id >= 0),
            status: JobStatus::of(job),
            user: job.string(name!("User")).unwrap_or_default().into(),
            runs_on_slots: owner.is_some() && !is_local,
            packed: packed.into(),
        }
    }
}

impl Slot {
    pub fn is_numbered_child(&self) -> bool {
        self.ids.1.is_some_and(|id| id > 0)
    }

    fn read(row: &Row<'_>, wanted: &HashSet<Name>, interner: &mut Interner) -> Slot {
        let slot = Record::of(row);
        let partitionable = slot.is(name!("PartitionableSlot"));
        Slot {
            ad: interner.part(slot.fields, wanted, slot.arena),
            drained: partitionable.then(|| interner.part(&Drained::new(slot), wanted, slot.arena)),
            name: slot.string(name!("Name")).unwrap_or_default().into(),
            machine: slot.string(name!("Machine")).unwrap_or_default().into(),
            ids: (slot.int(name!("SlotID")).unwrap_or(0), slot.int(name!("DSlotId"))),
            dynamic: !partitionable && slot.is(name!("DynamicSlot")),
            offline: slot.is(name!("Offline")),
            serving: slot.string(name!("RemoteUser")).map(Box::from),
        }
    }
}

/// What `read` makes of each row, in file order.
fn gather<T: Send + 'static>(
    query: &Query,
    read: impl Fn(&Row<'_>, &mut Interner) -> T + Send + Sync + 'static,
    dependencies: &mut Dependencies,
    wait: Wait<'_>,
) -> Result<Vec<T>> {
    let read = Arc::new(read);
    let gatherer = move || Gatherer { read: read.clone(), interner: Interner::default(), items: Vec::new() };
    let mut all = Vec::new();
    query.run(gatherer).drain(wait, |(items, found)| {
        all.extend(items);
        dependencies.merge(found);
    })?;
    Ok(all)
}

struct Gatherer<F, T> {
    read: Arc<F>,
    interner: Interner,
    items: Vec<T>,
}

impl<T: Send + 'static, F: Fn(&Row<'_>, &mut Interner) -> T> Sink for Gatherer<F, T> {
    type Output = (Vec<T>, Dependencies);

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            self.items.push((self.read)(row, &mut self.interner));
        });
    }

    fn flush(&mut self) -> Option<Self::Output> {
        Some((std::mem::take(&mut self.items), std::mem::take(&mut self.interner.dependencies)))
    }
}
