//! The analysis from the side of the jobs: a page for each job, or a line for each autocluster.

use std::io::Write;
use std::sync::Arc;

use classad::Arena;
use fastlog_core::Result;
use fastlog_core::engine::Wait;
use fastlog_core::output::Framed;

use super::Options;
use super::attributes::References;
use super::conditions::{self, Counts};
use super::line_breaks::break_lines;
use super::matching::Matcher;
use super::pool::{Group, Job, Pool, requirements};
use super::steps::{self, Steps};
use super::tally::{KindTally, Outcome, Tally};
use crate::byte_stream::in_parallel;
use crate::queue::state::{JobId, State};

const SUMMARY_HEADINGS: &str = concat!(
    "               Autocluster    Matches     Machine     Running     Serving            \n",
    " JobId        Members/Idle Requirements Rejects Job  Users Job  Other User Available Owner\n",
    "------------- ------------ ------------ ----------- ----------- ---------- --------- -----\n",
);

const NO_SLOT_WANTED: &str = "   No machines matched the job's constraints\n";
const NO_SLOT_WILLING: &str = concat!(
    "   Job did not match any machines' constraints\n",
    "   To see why, pick a machine that you think should match and add\n",
    "     -reverse -machine <name>\n",
    "   to your query.\n",
);

/// Adds the report's headings to `head`, and returns the rest.
pub fn report(mut pool: Pool, options: &Options, head: &mut Vec<u8>, wait: Wait<'_>) -> Result<Framed> {
    let slots = &mut pool.slots;
    slots.sort_by(|a, b| {
        let [a_ids, b_ids] = [a, b].map(|slot| (slot.ids.0, slot.ids.1.unwrap_or(i64::MAX)));
        (&a.machine, a_ids, &a.name).cmp(&(&b.machine, b_ids, &b.name))
    });
    let machines = slots.chunk_by(|a, b| a.machine == b.machine).count();
    let children = slots.iter().filter(|slot| slot.ids.1.is_some()).count();
    let are_orphans = children > 1 && slots.iter().all(|slot| slot.drained.is_none());
    let by_parent = !(options.summary || (options.better && are_orphans));
    if options.summary {
        options.machine.iter().for_each(|machine| head.extend([machine, &b": "[..]].concat()));
        _ = write!(head, "Analyzing matches for {} slots\n{SUMMARY_HEADINGS}", slots.len());
    }

    let (context, groups) = (pool.context.clone(), pool.groups.len());
    let matcher = Arc::new(Matcher::new(pool));
    let tally = Tally::count(&matcher, by_parent, wait)?;
    let report = Report { matcher, tally, machines, by_parent, options: options.clone() };
    Ok(in_parallel(&context, groups, move |group, arena, out| {
        let group = &report.matcher.pool.groups[group];
        if report.options.summary {
            report.write_line(group, out)
        } else {
            report.write_page(group, arena, out)
        }
    }))
}

struct Report {
    matcher: Arc<Matcher>,
    tally: Tally,
    machines: usize,
    by_parent: bool,
    options: Options,
}

impl Report {
    fn write_line(&self, group: &Group, out: &mut Vec<u8>) {
        let (pool, tally) = (&self.matcher.pool, &self.tally.kinds[group.kind]);
        let job = pool.first(group);
        let states = || group.members.iter().filter_map(|&member| pool.jobs[member].state);
        let (all, idle) = (group.members.len(), states().filter(|&state| state == State::Idle).count());
        let members = match job.autocluster {
            Some(id) if self.options.verbose => format!("{id}:{all}/{idle}"),
            Some(_) => format!("{all}/{idle}"),
            None => String::new(),
        };
        let running = match states().filter(|state| state.has_slot()).count() {
            0 => tally[Outcome::ServesOwner].count.to_string(),
            running => format!("{running}/{}", tally[Outcome::ServesOwner].count),
        };
        _ = write!(
            out,
            "{:<13} {members:<12} {:>12} {:>11} {running:>11} {:>10} {:>9} ",
            job.id.to_string(),
            tally.total() - tally[Outcome::Unwanted].count,
            tally[Outcome::Refuses].count,
            tally[Outcome::ServesOthers].count,
            tally[Outcome::Willing].count,
        );
        out.extend_from_slice(&job.owner);
        out.push(b'\n');
    }

    fn write_page(&self, group: &Group, arena: &Arena, out: &mut Vec<u8>) {
        let (job, tally) = (self.matcher.pool.first(group), &self.tally.kinds[group.kind]);
        if self.options.better || tally[Outcome::Unwanted].count > 0 {
            self.explain(group, arena, out);
            job.status.caveat.inspect(|caveat| _ = writeln!(out, "\nWARNING: {caveat}"));
            out.push(b'\n');
        }
        if tally.total() > 0 {
            self.write_outcomes(job, tally, out);
        }
        out.push(b'\n');
        out.extend_from_slice(&job.status.closing);
    }

    fn explain(&self, group: &Group, arena: &Arena, out: &mut Vec<u8>) {
        let (pool, Group { ad, kind, .. }) = (&self.matcher.pool, group);
        let (JobId { cluster, proc }, tally) = (pool.first(group).id, &self.tally.kinds[*kind]);
        let steps = Steps::of(ad, &[]);
        if let Some(expr) = ad.written(requirements()) {
            _ = write!(out, "The Requirements expression for job {cluster}.{proc:03} is\n\n    ");
            out.extend(break_lines(&steps::text(expr), self.options.width));
            out.extend_from_slice(b"\n\n");
            steps.write_list(out);
        }

        _ = write!(out, "Job {cluster}.{proc:03} defines the following attributes:\n\n");
        let references = References::of_requirements(ad);
        references.write_own(ad, &[requirements()], None, out);
        let is_alone = pool.slots.len() == 1 && tally.drained.count == 0;
        let described =
            pool.slots.iter().enumerate().take_while(|_| is_alone || self.options.machine.is_some());
        for (number, slot) in
            described.filter(|(_, slot)| is_alone || !(self.by_parent && slot.is_numbered_child()))
        {
            let drained = slot.drained.as_ref().filter(|_| tally.drained.first.contains(&number));
            for (target, when) in [(&slot.ad, "")].into_iter().chain(drained.map(|ad| (ad, " when drained")))
            {
                let heading = [&slot.name[..], b" has the following attributes", when.as_bytes()].concat();
                references.write_foreign(ad, target, &heading, arena, out);
            }
        }

        let matched: &Vec<u64> =
            &self.matcher.tests_of[*kind].iter().map(|&test| self.tally.tests[test]).collect();
        let total = self.tally.slots + tally.drained.count;
        let counts = match tally.drained.count {
            0 => Counts::Slots { matched, total },
            _ => Counts::SlotsAndDrained { matched, drained: &tally.drained_tests, total },
        };
        _ = write!(
            out,
            "\nThe Requirements expression for job {cluster}.{proc:03} reduces to these conditions:\n\n"
        );
        if !steps.tests.is_empty() {
            conditions::write_table(&steps, ad, &counts, arena, out);
        }
    }

    fn write_outcomes(&self, job: &Job, tally: &KindTally, out: &mut Vec<u8>) {
        use Outcome::*;
        let (JobId { cluster, proc }, total, machines) = (job.id, tally.total(), self.machines);
        _ = writeln!(
            out,
            "\n{cluster:03}.{proc:03}:  Run analysis summary ignoring user priority.  Of {total} slots on {machines} machines,"
        );
        let lines = [
            (Unwanted, true, "are rejected by your job's requirements"),
            (Refuses, true, "reject your job because of their own requirements"),
            (ServesOwner, false, "match and are already running your jobs"),
            (ServesOthers, tally[ServesOwner].count > 0, "match but are serving other users"),
            (Offline, false, "match but are currently offline"),
            (Willing, true, "match and are willing to run your job"),
            (WillingIfDrained, false, "would match if drained"),
        ];
        for (outcome, _, text) in
            lines.into_iter().filter(|&(outcome, always, _)| always || tally[outcome].count > 0)
        {
            let slots = &tally[outcome];
            _ = write!(out, "  {:>5} slots {text}", slots.count);
            if self.options.verbose && !matches!(outcome, ServesOwner) {
                for (at, &slot) in slots.first.iter().enumerate() {
                    out.extend_from_slice(if at == 0 { b": " } else { b", " });
                    out.extend_from_slice(&self.matcher.pool.slots[slot].name);
                }
                if slots.count > slots.first.len() as u64 {
                    out.extend_from_slice(b", ...");
                }
            }
            out.push(b'\n');
        }
        if tally[Unwanted].count + tally[Refuses].count == total {
            let advice = if tally[Refuses].count == 0 { NO_SLOT_WANTED } else { NO_SLOT_WILLING };
            _ = write!(out, "\nWARNING:  Be advised:\n{advice}");
        }
    }
}
