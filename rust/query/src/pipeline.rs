//! Turns steps into work. Filters and selections run in front of a worker's sink; a grouping, a sort or a
//! limit becomes a new source on top of the relation so far.

use std::sync::Arc;

use base::{Error, Result};
use classad::{Expr, Name};
use engine::{Context, Sink, Sources, Stream};
use format::Formats;
use record::{Predicate, Rows};

use super::extend::{self, Extend};
use super::filter::Filter;
use super::missing_fields::{self, FieldSearch, MissingFields};
use super::plan::{self, Column, Step};
use super::select::{self, SOURCE_FILE, Select};
use super::table::Layout;
use super::{ColumnInfo, aggregate, limit, sort, time, usage};

/// Rows that can be streamed, any number of times.
#[derive(Clone)]
pub struct Relation {
    pub context: Arc<Context>,
    /// The columns, unless each row has whatever fields its record has.
    pub infos: Option<Arc<[ColumnInfo]>>,
    sources: Arc<dyn Sources>,
    inline: Vec<Inline>,
    missing_fields: Option<Arc<MissingFields>>,
    /// Rows answer to nothing but their columns.
    pub(super) closed: bool,
    names_source_file: bool,
    /// They say which of the records' fields hold times.
    formats: Formats,
}

#[derive(Clone)]
enum Inline {
    Filter(Filter),
    Select(Select),
    Extend(Extend),
}

impl Relation {
    pub fn of(context: Arc<Context>, sources: Arc<dyn Sources>) -> Relation {
        Relation {
            context,
            infos: None,
            sources,
            inline: Vec::new(),
            missing_fields: None,
            closed: false,
            names_source_file: false,
            formats: Formats::default(),
        }
    }

    pub fn run<S: Sink>(&self, sink: impl Fn() -> S + Send + Sync + 'static) -> Stream<S::Output> {
        let (inline, missing_fields, names_source_file) =
            (self.inline.clone(), self.missing_fields.clone(), self.names_source_file);
        let context = self.context.clone();
        let predicate = match self.inline.first() {
            Some(Inline::Filter(filter)) => Predicate::new(&filter.conditions),
            _ => Predicate::default(),
        };
        let predicate = predicate
            .searching_for(missing_fields.as_ref().map(|missing_fields| missing_fields.missing.clone()));
        Stream::new(&self.context, &self.sources, move || Pipeline {
            context: context.clone(),
            // Each worker has its own copy of a compiled regular expression, and so of its scratch space.
            inline: inline.clone(),
            search: missing_fields.clone().map(FieldSearch::new),
            names_source_file,
            notified: false,
            sink: sink(),
        })
        .skipping(predicate)
    }

    /// How many files or other sources the rows come from.
    pub fn source_count(&self) -> usize {
        self.sources.count()
    }

    pub(super) fn knowing(self, formats: &Formats) -> Relation {
        Relation { formats: formats.clone(), ..self }
    }

    pub(super) fn searched_for(self, missing_fields: Arc<MissingFields>) -> Relation {
        Relation { missing_fields: Some(missing_fields), ..self }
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
                    let last = self.inline.pop_if(|last| matches!(last, Inline::Filter(_)));
                    let mut filter =
                        if let Some(Inline::Filter(last)) = last { last } else { Filter::default() };
                    filter.add(expr, matches!(step, Step::Filter(_)));
                    self.inline.push(Inline::Filter(filter));
                    self
                }
                Step::Select(columns) => {
                    let (infos, columns) = self.selection(columns)?;
                    self.inline.push(Inline::Select(Select::new(&columns)));
                    Relation { infos: Some(infos), closed: true, ..self }
                }
                Step::Extend(columns) => self.extended(columns)?,
                Step::Usage(usage) => {
                    let infos = distinct(usage.column_infos(&|name, expr| self.column_info(name, expr)))?;
                    self.above(usage::added_up(self.clone(), usage, infos.clone()), Some(infos))
                }
                Step::Group(grouping) => {
                    let infos = distinct(grouping.column_infos(&|name, expr| self.column_info(name, expr)))?;
                    self.above(aggregate::grouped(self.clone(), grouping), Some(infos))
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
                    let (infos, columns) = select.unzip();
                    let layout = columns.map_or_else(|| self.layout(steps), Layout::Columns);
                    self.above(sort::sorted(self.clone(), keys, limit, layout), infos)
                }
            };
        }
        Ok(self)
    }

    fn extended(mut self, columns: &[Column]) -> Result<Relation> {
        let (added, columns) = self.selection(columns)?;
        let merged = |old: &Arc<[ColumnInfo]>| {
            extend::merged(old.to_vec(), added.iter().cloned(), |a, b| a.name == b.name)
        };
        self.infos = self.infos.as_ref().map(|old| merged(old).into());
        self.inline.push(Inline::Extend(Extend::new(&columns)));
        Ok(self)
    }

    /// The relation of a source that reads this one, and has `infos` if it changes the columns.
    pub(super) fn above(&self, sources: Arc<dyn Sources>, infos: Option<Arc<[ColumnInfo]>>) -> Relation {
        let closed = self.closed || infos.is_some();
        Relation {
            infos: infos.or(self.infos.clone()),
            closed,
            formats: self.formats.clone(),
            ..Relation::of(self.context.clone(), sources)
        }
    }

    /// How to store these rows for the steps that follow.
    pub(super) fn layout(&self, later: &[Step]) -> Layout {
        match &self.infos {
            Some(infos) if self.closed => {
                Layout::Values(infos.iter().map(|info| info.name.clone()).collect())
            }
            _ => Layout::of_records(plan::references(plan::on_records(later))),
        }
    }

    fn selection(&self, columns: &[Column]) -> Result<(Arc<[ColumnInfo]>, Vec<Column>)> {
        let info = |column: &Column| self.column_info(&column.name, &column.expr);
        let optimized =
            columns.iter().map(|column| Column { name: column.name.clone(), expr: column.expr.optimized() });
        Ok((distinct(columns.iter().map(info).collect())?, optimized.collect()))
    }

    /// The column called `name` that holds the values of `expr`.
    pub(super) fn column_info(&self, name: &Name, expr: &Expr) -> ColumnInfo {
        let name = name.clone();
        let Some(field) = expr.as_attr() else {
            return ColumnInfo { name, is_time: time::is_bucket(expr), fixed_type: None };
        };
        let known = self.infos.iter().flat_map(|infos| infos.iter()).find(|known| known.name == *field);
        let own = || ColumnInfo::of_field(field.clone(), self.formats.is_time_field(field.as_bytes()));
        ColumnInfo { name, ..known.cloned().unwrap_or_else(own) }
    }

    fn check(&self, step: &Step) -> Result<()> {
        if let Some(unknown) = step.expressions().into_iter().flat_map(Expr::unknown_functions).next() {
            let hint = missing_fields::suggestion(&unknown, classad::function_names());
            return Err(Error::Query(format!("there is no function {unknown}(){hint}")));
        }
        let Some(infos) = self.infos.as_ref().filter(|_| self.closed) else { return Ok(()) };
        let is_column =
            |name: &Name| missing_fields::is_built_in(name) || infos.iter().any(|info| info.name == *name);
        plan::references([step]).into_iter().find(|name| !is_column(name)).map_or(Ok(()), |missing| {
            let names: Vec<_> = infos.iter().map(|info| info.name.as_str()).collect();
            Err(Error::Query(format!(
                "there is no column {missing} at this point; the columns are {}",
                names.join(", ")
            )))
        })
    }
}

fn distinct(infos: Vec<ColumnInfo>) -> Result<Arc<[ColumnInfo]>> {
    let mut seen = hashbrown::HashSet::new();
    match infos.iter().find(|info| !seen.insert(info.name.clone())) {
        Some(twice) => {
            Err(Error::Query(format!("two columns are named {}; give one another name", twice.name)))
        }
        None => Ok(infos.into()),
    }
}

struct Pipeline<S> {
    context: Arc<Context>,
    inline: Vec<Inline>,
    search: Option<FieldSearch>,
    names_source_file: bool,
    notified: bool,
    sink: S,
}

impl<S: Sink> Sink for Pipeline<S> {
    type Output = S::Output;

    fn push(&mut self, rows: &Rows<'_>) {
        let mut rows = if self.names_source_file { select::with_source_file(rows) } else { *rows };
        self.search.take_if(|search| search.saw_all(&rows));
        for step in &self.inline {
            match step {
                Inline::Select(select) => rows = select.apply(&rows),
                Inline::Extend(extend) => rows = extend.apply(&rows),
                Inline::Filter(filter) => {
                    let notice;
                    (rows, notice) = filter.apply(&rows);
                    if let Some(notice) = notice.filter(|_| !self.notified) {
                        self.notified = true;
                        self.context.report.update(|report| report.notify_once(notice.into()));
                    }
                }
            }
            if rows.is_empty() {
                return;
            }
        }
        self.sink.push(&rows);
    }

    fn flush(&mut self) -> Option<S::Output> {
        self.search.iter_mut().for_each(FieldSearch::next_morsel);
        self.sink.flush()
    }

    fn finish(&mut self) -> Option<S::Output> {
        self.sink.finish()
    }
}
