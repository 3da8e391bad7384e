//! The analysis from the side of the slots: a page or a line for each.

use std::io::Write;

use classad::Arena;
use fastlog_core::output::Framed;

use super::Options;
use super::ad::Ad;
use super::attributes::References;
use super::conditions::{self, Counts};
use super::line_breaks::break_lines;
use super::matching::{MatchResults, Matcher};
use super::pool::{Pool, Slot, requirements, start, within_limits};
use super::steps::{self, Steps};
use super::truth::Truth;
use crate::byte_stream::in_parallel;
use crate::text::fitted;

/// Adds the report's headings to `head`, and returns the rest.
pub fn report(pool: Pool, options: &Options, head: &mut Vec<u8>) -> Framed {
    let brief = options.summary || !(options.better || pool.slots.len() == 1);
    let name_lens = pool.slots.iter().map(|slot| slot.name.len().max(slot.machine.len() + "slot10@".len()));
    let name_width = name_lens.fold(16, usize::max);
    if brief && !pool.slots.is_empty() {
        write_headings(&pool, options, name_width, head);
    }
    let mut weights = vec![Weight::default(); pool.kinds.len()];
    for group in &pool.groups {
        weights[group.kind].jobs += group.members.len() as u64;
        weights[group.kind].autoclusters += 1;
    }
    let (context, slots) = (pool.context.clone(), pool.slots.len());
    let report = Report { matcher: Matcher::new(pool), weights, name_width, width: options.width };
    in_parallel(&context, slots, move |slot, arena, out| match &report.matcher.pool.slots[slot] {
        slot if slot.offline => {
            fitted(&slot.name, 24, out);
            out.extend_from_slice(b"  is offline\n");
        }
        slot if brief => report.write_line(slot, arena, out),
        slot => report.write_page(slot, arena, out),
    })
}

fn write_headings(pool: &Pool, options: &Options, name_width: usize, out: &mut Vec<u8>) {
    _ = match &pool.jobs[..] {
        [] => Ok(()),
        [job] => writeln!(out, "{}: Analyzing matches for 1 job", job.id),
        jobs if options.verbose => {
            writeln!(out, "Analyzing {} jobs in {} autoclusters", jobs.len(), pool.groups.len())
        }
        jobs => writeln!(out, "Analyzing matches for {} jobs", jobs.len()),
    };
    for (first, rest) in [
        ("", " Slot  Slot's Req    Job's Req     Both   \n"),
        ("Name", " Type  Matches Job Matches Slot    Match %\n"),
        ("------------------------", " ---- ------------ ------------ ----------\n"),
    ] {
        fitted(first.as_bytes(), name_width, out);
        out.extend_from_slice(rest.as_bytes());
    }
}

/// How many jobs and autoclusters are of one kind.
#[derive(Clone, Default)]
struct Weight {
    jobs: u64,
    autoclusters: u64,
}

/// Numbers of jobs.
#[derive(Default)]
struct Matches {
    accepted: u64,
    wanting: u64,
    both: u64,
}

struct Report {
    matcher: Matcher,
    weights: Vec<Weight>,
    name_width: usize,
    width: usize,
}

impl Report {
    fn count(&self, slot: &Ad, arena: &Arena, results: &mut MatchResults) -> Matches {
        self.matcher.compare(slot, arena, results);
        let mut matches = Matches::default();
        for (kind, weight) in self.weights.iter().enumerate() {
            let (accepted, wanting) = (results.accepts[kind].holds(), self.matcher.is_wanted(results, kind));
            matches.accepted += weight.jobs * u64::from(accepted);
            matches.wanting += weight.jobs * u64::from(wanting);
            matches.both += weight.jobs * u64::from(accepted && wanting);
        }
        matches
    }

    fn percent(&self, jobs: u64) -> f64 {
        100.0 * jobs as f64 / self.matcher.pool.jobs.len().max(1) as f64
    }

    fn write_line(&self, slot: &Slot, arena: &Arena, out: &mut Vec<u8>) {
        let Matches { accepted, wanting, both } = self.count(&slot.ad, arena, &mut MatchResults::default());
        let sort = match slot {
            Slot { dynamic: true, .. } => "Dyn",
            Slot { drained: Some(_), .. } => "Part",
            _ => "Stat",
        };
        fitted(&slot.name, self.name_width, out);
        _ = writeln!(out, " {sort:<4} {accepted:>12} {wanting:>12} {:>10.2}", self.percent(both));
    }

    fn write_page(&self, slot: &Slot, arena: &Arena, out: &mut Vec<u8>) {
        let (pool, mut results) = (&self.matcher.pool, MatchResults::default());
        let Matches { accepted, wanting, both } = self.count(&slot.ad, arena, &mut results);
        self.matcher.check_limits(&slot.ad, arena, &mut results);
        let mut by_kind = results.accepts.iter().zip(&results.fits);
        let lacks_room = by_kind.any(|(accepts, fits)| !accepts.holds() && *fits == Truth::False);
        let drained = slot.drained.as_ref().filter(|_| lacks_room);

        let (jobs, autoclusters) = (pool.jobs.len(), pool.groups.len());
        out.extend([b"\n-- Slot: ", &slot.name[..]].concat());
        _ = writeln!(out, " : Analyzing matches for {jobs} Jobs in {autoclusters} autoclusters");
        self.explain(&slot.ad, drained, arena, out);
        out.extend([b"\n", &slot.name[..]].concat());
        _ = writeln!(out, ": Run analysis summary of {jobs} jobs.");
        _ = writeln!(out, "{both:>5} ({:.2} %) match both slot and job requirements.", self.percent(both));
        _ = writeln!(out, "{accepted:>5} match the requirements of this slot.");
        _ = writeln!(out, "{wanting:>5} have job requirements that match this slot.");
        if let Some(drained) = drained {
            let Matches { accepted, wanting, both } = self.count(drained, arena, &mut results);
            _ = writeln!(out, "{both:>5} would match both slot and job requirments if the slot was drained.");
            _ = writeln!(out, "{accepted:>5} would match the requirements of this slot when drained.");
            _ = writeln!(out, "{wanting:>5} would have job requirements that match this slot when drained");
        }
    }

    fn explain(&self, ad: &Ad, drained: Option<&Ad>, arena: &Arena, out: &mut Vec<u8>) {
        let Some(expr) = ad.written(requirements()) else { return };
        let (pool, spelled_out) = (&self.matcher.pool, [requirements(), start(), within_limits()]);
        out.extend_from_slice(b"\nThe Requirements expression for this slot is\n\n    ");
        // To match condor_q, the text so far is broken into lines again after each addition.
        let mut text = break_lines(&steps::text(expr), self.width);
        for (name, expr) in spelled_out[1..].iter().filter_map(|name| Some((name, ad.written(name)?))) {
            _ = write!(text, "\n\n  {name} is\n    ");
            text = break_lines(&[text, steps::text(expr)].concat(), self.width);
        }
        out.append(&mut text);
        out.extend_from_slice(b"\n\n");
        let steps = Steps::of(ad, &spelled_out[1..]);
        steps.write_list(out);

        out.extend_from_slice(b"This slot defines the following attributes:\n\n");
        let references = References::of_requirements(ad);
        references.write_own(ad, &spelled_out, None, out);
        if let Some(drained) = drained {
            out.extend_from_slice(b"When drained, this slot has the following attributes:\n\n");
            References::of_requirements(drained).write_own(drained, &spelled_out, Some(arena), out);
        }
        if let [only] = &pool.groups[..] {
            let heading = format!("Job {} has the following attributes", pool.first(only).id);
            references.write_foreign(ad, &only.ad, heading.as_bytes(), arena, out);
        }

        out.extend_from_slice(
            b"\nThe Requirements expression for this slot reduces to these conditions:\n\n",
        );
        let mut now = vec![0; steps.tests.len()];
        self.matcher.evaluate_steps(&steps, ad, arena, |kind, truths| {
            for (count, truth) in now.iter_mut().zip(truths) {
                *count += self.weights[kind].autoclusters * u64::from(truth.holds());
            }
        });
        let counts = Counts::Autoclusters { matched: &now, total: pool.groups.len() as u64 };
        conditions::write_table(&steps, ad, &counts, arena, out);
    }
}
