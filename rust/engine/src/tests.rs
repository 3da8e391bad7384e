//! The order of outputs, errors and cancellation, with sources that only count.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};

use base::Error;
use classad::{Abort, Listed};
use record::{EachRecord, Origin, Records};

use super::*;

type Step = dyn Fn(usize, usize, &mut WorkerContext<'_>) -> Result<()> + Send + Sync;

/// Sources with these numbers of morsels. The odd ones are sequential. Each morsel is a row, and then `step`.
#[derive(Clone)]
struct Counting {
    lengths: Vec<usize>,
    index: usize,
    step: Arc<Step>,
}

impl Sources for Counting {
    fn count(&self) -> usize {
        self.lengths.len()
    }

    fn open(&self, index: usize, _: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        Ok((self.lengths[index] > 0).then(|| Arc::new(Counting { index, ..self.clone() }) as _))
    }
}

impl Source for Counting {
    fn morsels(&self) -> Option<usize> {
        self.index.is_multiple_of(2).then_some(self.lengths[self.index])
    }

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        if self.morsels().is_none() {
            worker.pass_turn(morsel + 1 < self.lengths[self.index]);
        }
        let row = Records::new(1, |row, each: EachRecord<'_>| each(row, &Listed::new(&[])));
        worker.push(&Origin::default(), morsel as u64, &row);
        (self.step)(self.index, morsel, worker)
    }
}

/// Gives the source and offset of each row. Offsets that end in 07 count as past a limit.
struct Positions {
    found: Vec<(usize, usize)>,
    _alive: Option<Sender<()>>,
}

impl Sink for Positions {
    type Output = Vec<(usize, usize)>;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            self.found.push((row.position.source as usize, row.position.offset as usize));
            if row.position.offset % 100 == 7 {
                row.past_limit(Abort::Steps);
                row.past_limit(Abort::Depth);
            }
        });
    }

    fn flush(&mut self) -> Option<Self::Output> {
        Some(std::mem::take(&mut self.found))
    }
}

fn context(threads: usize, strict: bool) -> Arc<Context> {
    Context::new(Some(threads), TimeZone::UTC, strict)
}

fn stream(
    context: &Arc<Context>,
    lengths: &[usize],
    alive: Option<Sender<()>>,
    step: impl Fn(usize, usize, &mut WorkerContext<'_>) -> Result<()> + Send + Sync + 'static,
) -> Stream<Vec<(usize, usize)>> {
    let sources: Arc<dyn Sources> =
        Arc::new(Counting { lengths: lengths.into(), index: 0, step: Arc::new(step) });
    Stream::new(context, &sources, move || Positions { found: Vec::new(), _alive: alive.clone() })
}

fn read_all(stream: Stream<Vec<(usize, usize)>>) -> (Vec<(usize, usize)>, Result<()>) {
    let mut found = Vec::new();
    let end = stream.drain(&mut || Ok(()), |output| found.extend(output));
    (found, end)
}

fn in_order(lengths: &[usize]) -> Vec<(usize, usize)> {
    (0..).zip(lengths).flat_map(|(source, &len)| (0..len).map(move |morsel| (source, morsel))).collect()
}

#[test]
fn outputs_come_in_order_whichever_worker_is_slow() {
    let lengths = [40, 30, 0, 1, 1, 0, 25];
    for threads in [1, 2, 8] {
        let (found, end) = read_all(stream(&context(threads, false), &lengths, None, |_, morsel, _| {
            (0..morsel % 3 * 20).for_each(|_| std::thread::yield_now());
            Ok(())
        }));
        assert_eq!((found, end.is_ok()), (in_order(&lengths), true));
    }
}

#[test]
fn the_first_error_in_the_input_comes_after_all_that_is_before_it() {
    for threads in [1, 8] {
        let (found, end) =
            read_all(stream(&context(threads, false), &[5, 9, 9], None, |source, morsel, _| {
                if (source, morsel) < (1, 3) {
                    Ok(())
                } else {
                    Err(Error::Query(format!("{source}.{morsel}")))
                }
            }));
        assert_eq!((found, end.unwrap_err().to_string()), (in_order(&[5, 4]), "1.3".into()));
    }
}

#[test]
fn a_panic_is_an_error() {
    let (_, end) = read_all(stream(&context(2, false), &[9], None, |_, _, _| panic!("broken")));
    assert!(matches!(end, Err(Error::Internal(message)) if message == "broken"));
}

#[test]
fn dropping_a_stream_stops_its_workers_which_are_never_far_ahead() {
    let ((alive, ended), read) = (channel(), Arc::new(AtomicUsize::new(0)));
    let counter = read.clone();
    let mut stream = stream(&context(4, false), &[1 << 40], Some(alive), move |_, _, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(())
    });
    assert_eq!(stream.next(&mut || Ok(())).unwrap(), Some(vec![(0, 0)]));
    drop(stream);
    assert!(ended.recv().is_err(), "every sink has been dropped");
    assert!(read.load(Ordering::Relaxed) < 1000);
}

#[test]
fn an_interrupt_reaches_a_worker_that_is_waiting() {
    let (alive, ended) = channel();
    let mut stream = stream(&context(1, false), &[1], Some(alive), |_, _, worker| {
        loop {
            worker.wait()?;
            std::thread::yield_now();
        }
    });
    assert!(matches!(stream.next(&mut || Err(Error::Interrupted)), Err(Error::Interrupted)));
    assert!(matches!(stream.next(&mut || Ok(())), Err(Error::Interrupted)));
    drop(stream);
    assert!(ended.recv().is_err(), "every sink has been dropped");
}

#[test]
fn records_past_a_limit_are_counted_once_or_fail_a_strict_read() {
    let lenient = context(4, false);
    for _pass in 0..2 {
        assert_eq!(read_all(stream(&lenient, &[250], None, |_, _, _| Ok(()))).0, in_order(&[250]));
        lenient.report.close();
        let tally = lenient.report.get().past_limit;
        assert_eq!((tally.count, tally.first), (3, format!("row 8: {}", Abort::Steps)));
    }
    let (found, end) = read_all(stream(&context(4, true), &[250], None, |_, _, _| Ok(())));
    assert_eq!(found, in_order(&[7]));
    assert!(matches!(end, Err(Error::Limit { place, .. }) if place.offset == 7));
}
