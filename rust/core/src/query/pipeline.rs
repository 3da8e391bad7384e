//! Turns steps into work. Filters and selections run in front of a worker's sink; a grouping, a sort or a
//! limit becomes a new source on top of the relation so far.

use std::sync::Arc;

use classad::{Abort, Arena, Attribute, Attributes, Expr, Field, Listed, Name, Value, Verdict, name_key};

use super::chosen::Chosen;
use super::plan::{self, Column, Step};
use super::table::Layout;
use super::watch::{self, Watch, Watcher};
use super::{Heading, aggregate, limit, sort, time};
use crate::engine::{Block, Context, Row, Rows, Sink, Sources, Stream};
use crate::{Error, Result};

/// Rows that can be streamed, any number of times.
#[derive(Clone)]
pub struct Relation {
    pub context: Arc<Context>,
    /// The columns, unless each row has whatever fields its record has.
    pub headings: Option<Arc<[Heading]>>,
    sources: Arc<dyn Sources>,
    inline: Vec<Inline>,
    watch: Option<Arc<Watch>>,
    /// Rows answer to nothing but their headings.
    closed: bool,
    names_source_file: bool,
}

#[derive(Clone)]
enum Inline {
    /// With what to tell the user if the condition is invalid for a row.
    Filter(Expr, Option<String>),
    Select(Vec<Column>),
}

const SOURCE_FILE: u64 = name_key(b"source_file");

impl Relation {
    pub fn of(context: Arc<Context>, sources: Arc<dyn Sources>) -> Relation {
        Relation {
            context,
            headings: None,
            sources,
            inline: Vec::new(),
            watch: None,
            closed: false,
            names_source_file: false,
        }
    }

    pub fn run<S: Sink>(&self, sink: impl Fn() -> S + Send + Sync + 'static) -> Stream<S::Batch> {
        let (inline, watch, names_source_file) =
            (self.inline.clone(), self.watch.clone(), self.names_source_file);
        let context = self.context.clone();
        Stream::new(&self.context, &self.sources, move || Pipeline {
            context: context.clone(),
            // Each worker has its own copy of a compiled regular expression, and so of its scratch space.
            inline: inline.clone(),
            watcher: watch.clone().map(Watcher::new),
            names_source_file,
            remarked: false,
            filters_blocks: inline.iter().all(|step| matches!(step, Inline::Filter(..))),
            decided: Default::default(),
            sink: sink(),
        })
    }

    /// How many files or other sources the rows come from.
    pub fn source_count(&self) -> usize {
        self.sources.count()
    }

    pub(super) fn watched(self, watch: Arc<Watch>) -> Relation {
        Relation { watch: Some(watch), ..self }
    }

    /// Makes `source_file` a field of each row, if it is among `names`.
    pub fn naming(mut self, names: &[Name]) -> Relation {
        self.names_source_file |= !self.closed && names.iter().any(|name| name.key() == SOURCE_FILE);
        self
    }

    pub fn then(mut self, mut steps: &[Step]) -> Result<Relation> {
        self = self.naming(&plan::references(plan::on_records(steps)));
        while let [step, rest @ ..] = steps {
            self.check(step)?;
            steps = rest;
            self = match step {
                Step::Filter(expr) | Step::Guard(expr) => {
                    let remark = matches!(step, Step::Filter(_)).then(|| invalid_remark(expr));
                    self.inline.push(Inline::Filter(expr.optimized(), remark));
                    self
                }
                Step::Select(columns) => {
                    let (headings, columns) = self.selection(columns)?;
                    self.inline.push(Inline::Select(columns));
                    Relation { headings: Some(headings), closed: true, ..self }
                }
                Step::Group(grouping) => {
                    let headings = distinct(grouping.headings(&|expr| self.is_time(expr)))?;
                    self.above(aggregate::grouped(self.clone(), grouping), Some(headings))
                }
                Step::Limit(count) => {
                    self.above(limit::limited(self.clone(), *count, self.layout(rest)), None)
                }
                Step::Sort(keys) => {
                    // A sort keeps only the rows and columns that the next steps will ask for.
                    let (mut limit, mut select) = (None, None);
                    loop {
                        match steps.first() {
                            Some(Step::Limit(count)) if limit.is_none() => limit = Some(*count),
                            Some(step @ Step::Select(columns)) if select.is_none() => {
                                self.check(step)?;
                                select = Some(self.selection(columns)?);
                            }
                            _ => break,
                        }
                        steps = &steps[1..];
                    }
                    let (headings, columns) = select.unzip();
                    let layout = columns.map_or_else(|| self.layout(steps), Layout::Columns);
                    self.above(sort::sorted(self.clone(), keys, limit, layout), headings)
                }
            };
        }
        Ok(self)
    }

    /// The relation of a source that reads this one, and has `headings` if it changes the columns.
    pub(super) fn above(&self, sources: Arc<dyn Sources>, headings: Option<Arc<[Heading]>>) -> Relation {
        let closed = self.closed || headings.is_some();
        Relation {
            headings: headings.or(self.headings.clone()),
            closed,
            ..Relation::of(self.context.clone(), sources)
        }
    }

    /// How to store these rows for the steps that follow.
    pub(super) fn layout(&self, later: &[Step]) -> Layout {
        match &self.headings {
            Some(headings) if self.closed => {
                Layout::Values(headings.iter().map(|heading| heading.name.clone()).collect())
            }
            _ => Layout::of_records(plan::references(plan::on_records(later))),
        }
    }

    fn selection(&self, columns: &[Column]) -> Result<(Arc<[Heading]>, Vec<Column>)> {
        let heading =
            |column: &Column| Heading { name: column.name.clone(), is_time: self.is_time(&column.expr) };
        let optimized =
            columns.iter().map(|column| Column { name: column.name.clone(), expr: column.expr.optimized() });
        Ok((distinct(columns.iter().map(heading).collect())?, optimized.collect()))
    }

    fn is_time(&self, expr: &Expr) -> bool {
        let Some(name) = expr.as_attr() else { return time::is_bucket(expr) };
        let heading =
            self.headings.iter().flat_map(|headings| headings.iter()).find(|heading| heading.name == *name);
        heading.map_or_else(|| time::is_time_field(name.as_bytes()), |heading| heading.is_time)
    }

    fn check(&self, step: &Step) -> Result<()> {
        if let Some(unknown) = step.expressions().into_iter().flat_map(Expr::unknown_functions).next() {
            let hint = match aggregate::is_function(&unknown) {
                true => "; it is an aggregate, which stands alone in an aggregate column".into(),
                false => watch::suggestion(&unknown, classad::function_names()),
            };
            return Err(Error::Query(format!("there is no function {unknown}(){hint}")));
        }
        let Some(headings) = self.headings.as_ref().filter(|_| self.closed) else { return Ok(()) };
        let is_column =
            |name: &Name| watch::is_built_in(name) || headings.iter().any(|heading| heading.name == *name);
        plan::references([step]).into_iter().find(|name| !is_column(name)).map_or(Ok(()), |missing| {
            let names: Vec<_> = headings.iter().map(|heading| heading.name.as_str()).collect();
            Err(Error::Query(format!(
                "there is no column {missing} at this point; the columns are {}",
                names.join(", ")
            )))
        })
    }
}

fn distinct(headings: Vec<Heading>) -> Result<Arc<[Heading]>> {
    let mut seen = hashbrown::HashSet::new();
    match headings.iter().find(|heading| !seen.insert(heading.name.clone())) {
        Some(twice) => {
            Err(Error::Query(format!("two columns are named {}; give one another name", twice.name)))
        }
        None => Ok(headings.into()),
    }
}

fn invalid_remark(condition: &Expr) -> String {
    let text = condition.to_string();
    let shown = text.char_indices().nth(80).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]));
    format!(
        "left out rows for which `{shown}` is neither true nor false, as when text is compared with a number"
    )
}

struct Pipeline<S> {
    context: Arc<Context>,
    inline: Vec<Inline>,
    watcher: Option<Watcher>,
    names_source_file: bool,
    remarked: bool,
    /// The steps are all filters, and filtering a block has not yet been in vain.
    filters_blocks: bool,
    /// The fields that a format last knew in advance, and the conditions that those decide.
    decided: (Vec<Name>, Vec<Expr>),
    sink: S,
}

impl<S: Sink> Sink for Pipeline<S> {
    type Batch = S::Batch;

    #[inline]
    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        // A row is copied only when it changes: reading back what was just stored stalls the processor.
        let (bump, mut row) = (row.arena.bump(), row);
        if self.names_source_file {
            row = bump.alloc(Row { fields: bump.alloc(WithSource(row)), ..*row });
        }
        if let Some(watcher) = &mut self.watcher
            && watcher.saw_all(row)
        {
            self.watcher = None;
        }
        for step in &self.inline {
            match step {
                Inline::Filter(expr, remark) => match (row.arena.verdict(expr, row.fields)?, remark) {
                    (Verdict::True, _) => {}
                    (Verdict::Invalid, Some(remark)) if !self.remarked => {
                        self.remarked = true;
                        self.context.report.update(|report| report.remark_once(remark.clone()));
                        return Ok(());
                    }
                    _ => return Ok(()),
                },
                Inline::Select(columns) => {
                    let cells = bump.alloc_slice_fill_with(columns.len(), |at| {
                        (columns[at].name.as_bytes(), Field::Value(Value::Undefined))
                    });
                    for (column, (_, cell)) in columns.iter().zip(&mut *cells) {
                        if let Field::Value(value) = cell {
                            row.arena.store_plain(&column.expr, row.fields, value)?;
                        }
                    }
                    row = bump.alloc(Row { fields: bump.alloc(Listed::new(cells)), text: &[], ..*row });
                }
            }
        }
        self.sink.row(row)
    }

    fn block(&mut self, rows: &Rows<'_>) -> bool {
        if !self.watcher.as_ref().is_none_or(Watcher::is_done) {
            return false;
        }
        if self.inline.is_empty() {
            return self.sink.block(rows);
        }
        self.filters_blocks = self.filters_blocks
            && Chosen::new(rows, leading_filters(&self.inline))
                .is_some_and(|chosen| chosen.rows() == 0 || self.sink.block(&rows.with(&chosen)));
        self.filters_blocks
    }

    fn wants_blocks(&self) -> bool {
        self.inline.is_empty() && self.sink.wants_blocks()
    }

    fn flush(&mut self) -> Option<S::Batch> {
        self.watcher.iter_mut().for_each(Watcher::next_piece);
        self.sink.flush()
    }

    fn finish(&mut self) -> Option<S::Batch> {
        self.sink.finish()
    }

    /// A filter selects a row only if each of its conjuncts is true, whatever their order.
    fn could_match(&mut self, known: &[Name], fields: &dyn Attributes, arena: &Arena) -> bool {
        // Until every named field has been met, skipping records could make one seem missing.
        if self.watcher.as_ref().is_some_and(|watcher| !watcher.is_done()) {
            return true;
        }
        if self.decided.0 != known {
            self.decided = (known.to_vec(), decided_by(known, &self.inline));
        }
        self.decided.1.iter().all(|expr| arena.eval(expr, fields).map_or(true, Value::is_true))
            && (!self.inline.is_empty() || self.sink.could_match(known, fields, arena))
    }
}

fn leading_filters(steps: &[Inline]) -> impl Iterator<Item = &Expr> {
    steps.iter().map_while(|step| if let Inline::Filter(expr, _) = step { Some(expr) } else { None })
}

/// The conjuncts of the leading filters that need no other fields than these.
fn decided_by(known: &[Name], steps: &[Inline]) -> Vec<Expr> {
    let is_decided =
        |expr: &&Expr| expr.is_pure() && expr.references().iter().all(|name| known.contains(name));
    leading_filters(steps).flat_map(Expr::conjuncts).filter(is_decided).cloned().collect()
}

struct WithSource<'a>(&'a Row<'a>);

impl Attributes for WithSource<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let path = || Field::Value(Value::Str(self.0.origin.path.as_bytes()));
        self.0.fields.get(name, arena).or_else(|| (name.key() == SOURCE_FILE).then(path))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        self.0.fields.all(arena)
    }
}
