//! The fragments of the whole input, shared out in morsels whose rows can be made side by side.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use jiff::tz::TimeZone;
use jobs::facts::{Fact, Facts};
use jobs::{FinishedJobs, JobRows, View};

use super::builder::Builder;
use super::partition::{Fragments, JobFragment};
use super::state::{Factory, File};
use super::update::{Update, UpdateKind};
use super::{SAME_MOMENT, clock, nodes};

const FRAGMENTS_PER_MORSEL: usize = 1024;

/// A morsel of nodes looks at every fragment, so there are few.
const NODE_FRAGMENTS_PER_MORSEL: usize = 16_384;
const MAX_NODE_MORSELS: usize = 16;

pub struct AllFragments {
    pub partitions: Vec<Fragments>,
    pub files: Vec<File>,
    /// By cluster.
    factories: HashMap<u32, Vec<Factory>>,
    /// How many updates the fragments were made of.
    updates: u64,
}

impl AllFragments {
    pub fn new(
        partitions: Vec<Fragments>,
        files: Vec<File>,
        factories: HashMap<u32, Vec<Factory>>,
        updates: u64,
        zone: &TimeZone,
    ) -> AllFragments {
        let mut all = AllFragments { partitions, files, factories, updates };
        let has_time = |file: &File| file.last_time.is_some();
        if all.files.iter().any(has_time) && !all.files.iter().all(has_time) {
            all.take_years_from_ads(zone);
        }
        let mut log_ends = HashMap::<u64, f64>::new();
        for (log, time) in all.files.iter().filter_map(|file| Some((file.log, file.last_time?))) {
            log_ends.entry(log).and_modify(|end| *end = end.max(time)).or_insert(time);
        }
        all.files.iter_mut().for_each(|file| file.last_time = log_ends.get(&file.log).copied());
        all
    }

    pub fn into_morsels(self, view: View) -> Vec<Morsel> {
        let fragments = self.partitions.iter().flat_map(|partition| &partition.list);
        let of_jobs = match view {
            View::Nodes => 0,
            _ => self
                .partitions
                .iter()
                .map(|partition| partition.list.len())
                .sum::<usize>()
                .div_ceil(FRAGMENTS_PER_MORSEL),
        };
        let of_nodes = match view.has_nodes() {
            true => fragments
                .filter(|fragment| fragment.node.is_some())
                .count()
                .div_ceil(NODE_FRAGMENTS_PER_MORSEL),
            false => 0,
        };
        let all = Arc::new(self);
        let morsels = |count: usize, is_of_nodes| {
            let all = &all;
            (0..count).map(move |index| Morsel { all: all.clone(), is_of_nodes, index, count })
        };
        morsels(of_jobs, false).chain(morsels(of_nodes.min(MAX_NODE_MORSELS), true)).collect()
    }

    /// When the job's cluster was submitted, if a factory made the job at `time`.
    pub fn factory_begin(&self, cluster: u32, file: &File, time: f64) -> Option<f64> {
        let factories = self.factories.get(&cluster)?.iter().filter(|factory| {
            self.files[factory.file as usize].log == file.log
                && factory.begin <= time + SAME_MOMENT
                && factory.end.is_none_or(|end| time <= end + SAME_MOMENT)
        });
        factories.map(|factory| factory.begin).reduce(f64::max)
    }

    /// The year of a log that has none is a guess. Where the ads of its jobs were submitted on the same days and at
    /// the same seconds of another year, the log moves to that year.
    fn take_years_from_ads(&mut self, zone: &TimeZone) {
        // For each log, how many of its jobs have an ad that is so many years away, or matches in no year.
        let mut votes = HashMap::<u64, BTreeMap<Option<i16>, usize>>::new();
        for partition in &self.partitions {
            for first in partition.list.iter().filter(|fragment| fragment.is_first && fragment.next.is_some())
            {
                let opening =
                    |fragment: &JobFragment| (fragment.file, Update::first(partition.updates_of(fragment)));
                let openings = partition.with_same_id(first).take(64).map(opening);
                let ads = openings.clone().filter(|(_, update)| update.kind >= UpdateKind::StartdAd);
                let submitted = ads.filter_map(|(_, ad)| Facts::of(ad.facts).get(Fact::Submit));
                for (file, submit) in openings.filter(|(_, update)| update.kind == UpdateKind::Submit) {
                    let years = submitted.clone().map(|time| clock::years_between(submit.time, time, zone));
                    if let Some(years) = years.reduce(Option::or) {
                        *votes.entry(self.files[file as usize].log).or_default().entry(years).or_default() +=
                            1;
                    }
                }
            }
        }
        // Among very many reused ids, a few match by chance.
        let winner = |votes: &BTreeMap<Option<i16>, usize>| {
            let (years, count) = votes
                .iter()
                .filter_map(|(years, count)| Some(((*years)?, count)))
                .max_by_key(|vote| vote.1)?;
            (years != 0 && count * 10 >= votes.values().sum()).then_some(years)
        };
        let years: Vec<_> = self.files.iter().map(|file| votes.get(&file.log).and_then(winner)).collect();
        if years.iter().all(Option::is_none) {
            return;
        }
        let moved = |file: u32, time: f64| {
            years[file as usize].map_or(time, |years| clock::add_years(time, years, zone))
        };
        for Fragments { list, updates } in &mut self.partitions {
            for fragment in list.iter().filter(|fragment| years[fragment.file as usize].is_some()) {
                Update::retime(&mut updates[fragment.updates.clone()], |time| moved(fragment.file, time));
            }
        }
        for (number, file) in (0..).zip(&mut self.files) {
            file.last_time = file.last_time.map(|time| moved(number, time));
        }
        for factory in self.factories.values_mut().flatten() {
            factory.begin = moved(factory.file, factory.begin);
            factory.end = factory.end.map(|time| moved(factory.file, time));
        }
    }
}

/// One of `count` shares of the jobs, or of the nodes.
pub struct Morsel {
    all: Arc<AllFragments>,
    is_of_nodes: bool,
    index: usize,
    count: usize,
}

impl FinishedJobs for Morsel {
    fn rows<'a>(&'a self, rows: &mut JobRows<'a, '_>) {
        let all = &*self.all;
        if self.is_of_nodes {
            return nodes::rows(all, |hash| usize::from(hash.get()) % self.count == self.index, rows);
        }
        // The jobs whose ids first appear in one stretch of the updates, in that order.
        let length = all.updates.div_ceil(self.count as u64);
        let numbers = self.index as u64 * length..(self.index as u64 + 1) * length;
        let mut firsts = Vec::with_capacity(FRAGMENTS_PER_MORSEL);
        for partition in &all.partitions {
            let of_jobs =
                partition.beginning_in(&numbers).iter().filter(|first| first.is_first && first.id.job() > 0);
            firsts.extend(of_jobs.map(|first| (partition, first)));
        }
        firsts.sort_by_key(|(_, first)| first.number);
        let mut builder = Builder::new(all, rows.wanted.facts, rows.bump);
        for (partition, first) in firsts {
            builder.each_job(partition, first, |job, _| rows.job(first.id, &mut job.facts, &mut job.runs));
        }
    }
}
