//! Several groupings, each of the rows that its own condition selects, from one pass over the input.

use base::Result;
use classad::Expr;
use engine::{Sink, Wait};
use record::Rows;

use super::{Grouped, Grouping, Groups};
use crate::filter::Filter;
use crate::{Column, ColumnInfo, Query, Step};

#[derive(Clone, Debug)]
pub struct Section {
    pub condition: Option<Expr>,
    pub grouping: Grouping,
}

impl Section {
    /// A step that needs the same fields as all of `sections`, for [`Query::feeding`].
    pub fn needs(sections: &[Section]) -> Step {
        let expressions = sections
            .iter()
            .flat_map(|section| section.condition.iter().chain(section.grouping.expressions()));
        let column = |expr: &Expr| Column { name: classad::Name::new(expr.to_string()), expr: expr.clone() };
        Step::Select(expressions.map(column).collect())
    }

    fn steps(&self) -> Vec<Step> {
        let filter = self.condition.clone().map(Step::Filter);
        filter.into_iter().chain([Step::Group(self.grouping.clone())]).collect()
    }
}

impl Query {
    /// The columns and the groups of each section.
    pub fn sections(&self, sections: &[Section], wait: Wait<'_>) -> Result<Vec<(Vec<ColumnInfo>, Grouped)>> {
        let infos =
            |section: &Section| Ok(self.result.clone().then(&section.steps())?.infos.unwrap_or_default());
        let infos = sections.iter().map(infos).collect::<Result<Vec<_>>>()?;
        let mut parts: Vec<Vec<Groups>> = sections.iter().map(|_| Vec::new()).collect();
        let each = sections.to_vec();
        self.run(move || Sections::new(&each)).drain(wait, |of_worker| {
            parts.iter_mut().zip(of_worker).for_each(|(parts, groups)| parts.push(groups));
        })?;
        let merged = sections.iter().zip(parts).zip(infos).map(|((section, parts), infos)| {
            let grouped = Grouped::merge(&section.grouping, parts, self.context(), wait)?;
            self.context().report.update(|report| report.other_notices.extend(grouped.notices()));
            Ok((infos.to_vec(), grouped))
        });
        merged.collect()
    }
}

struct Sections(Vec<(Filter, Groups)>);

impl Sections {
    fn new(sections: &[Section]) -> Sections {
        let start = |section: &Section| {
            let mut filter = Filter::default();
            section.condition.iter().for_each(|condition| filter.add(condition, false));
            (filter, Groups::new(&section.grouping))
        };
        Sections(sections.iter().map(start).collect())
    }
}

impl Sink for Sections {
    type Output = Vec<Groups>;

    fn push(&mut self, rows: &Rows<'_>) {
        for (filter, groups) in &mut self.0 {
            let (rows, _) = filter.apply(rows);
            if !rows.is_empty() {
                groups.push(&rows);
            }
        }
    }

    fn finish(&mut self) -> Option<Vec<Groups>> {
        self.0.iter_mut().map(|(_, groups)| groups.finish()).collect()
    }
}
