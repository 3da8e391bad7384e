//! Whole ads, as HTCondor prints them: sorted by name, unevaluated, and each expression in its canonical form.

mod order;
mod syntax;

use classad::{Arena, Expr, Field, Name, Syntax};
use hashbrown::HashMap;
use order::Order;
pub use syntax::AdSyntax;
pub(super) use syntax::on_one_line;

use crate::Record;

/// The cache of printed expressions is cleared when it passes this size.
const REMEMBERED_BYTES: usize = 1 << 20;

pub struct AdPrinter {
    order: Order,
    values: Values,
}

impl AdPrinter {
    /// Prints `only` those attributes, or all if there are none.
    pub fn new(syntax: AdSyntax, only: &[Name]) -> AdPrinter {
        let values = Values { syntax, printed: HashMap::new(), printed_bytes: 0 };
        AdPrinter { order: Order::new(syntax, only), values }
    }

    /// Appends the ad, ending in a newline unless it is empty and in long form.
    pub fn print(&mut self, job: Record<'_>, out: &mut Vec<u8>) {
        let (syntax, attributes) = (self.values.syntax, job.fields.all(job.arena));
        let marks = syntax.marks();
        out.extend_from_slice(marks.open);
        let mut count = 0;
        self.order.for_each(attributes, |lead, field| {
            out.extend_from_slice(if count == 0 { &lead[marks.between.len()..] } else { lead });
            self.values.print(field, job.arena, out);
            count += 1;
        });
        if count > 0 {
            out.extend_from_slice(marks.after_last);
        }
        out.extend_from_slice(marks.close);
    }
}

struct Values {
    syntax: AdSyntax,
    /// Printed expressions by source text. Most are the same from ad to ad.
    printed: HashMap<Box<[u8]>, Box<[u8]>>,
    printed_bytes: usize,
}

impl Values {
    #[inline]
    fn print(&mut self, field: Field<'_>, arena: &Arena, out: &mut Vec<u8>) {
        match field {
            Field::Text(text, Syntax::Old) if self.syntax.pass_through(text, out) => {}
            _ => self.convert(field, arena, out),
        }
    }

    fn convert(&mut self, field: Field<'_>, arena: &Arena, out: &mut Vec<u8>) {
        match field {
            Field::Value(value) => self.syntax.write_value(value, 1, out),
            Field::Expr(expr) => self.syntax.write(expr, 1, out),
            Field::Text(text, source) => match arena.literal(text, source) {
                Some(value) => self.syntax.write_value(value, 1, out),
                None if source == Syntax::Old => self.remembered(text, out),
                None => self.parsed(text, arena.parse(text, source).ok(), out),
            },
        }
    }

    fn remembered(&mut self, text: &[u8], out: &mut Vec<u8>) {
        if let Some(printed) = self.printed.get(text) {
            return out.extend_from_slice(printed);
        }
        if self.printed_bytes > REMEMBERED_BYTES {
            self.printed.clear();
            self.printed_bytes = 0;
        }
        let start = out.len();
        self.parsed(text, classad::parse(text, Syntax::Old).ok().as_ref(), out);
        self.printed_bytes += text.len() + out.len() - start;
        self.printed.insert(text.into(), out[start..].into());
    }

    /// Text that does not parse is shown as it is.
    fn parsed(&self, text: &[u8], expr: Option<&Expr>, out: &mut Vec<u8>) {
        match expr {
            Some(expr) => self.syntax.write(expr, 1, out),
            None => self.syntax.write_source(text, out),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn passing_a_literal_through_gives_what_parsing_it_would(
            text in r#"-?[0-9]{1,21}(\.0)?|-?0{0,2}[0-9](\.0)?|"[a<&"\\\t\x7fé/]{0,4}"|true|false|TRUE|-|""#,
        ) {
            for syntax in [AdSyntax::Long, AdSyntax::New, AdSyntax::Json, AdSyntax::JsonLines, AdSyntax::Xml] {
                let (mut quick, mut parsed) = (Vec::new(), Vec::new());
                if syntax.pass_through(text.as_bytes(), &mut quick) {
                    syntax.write(&classad::parse(text.as_bytes(), Syntax::Old).unwrap(), 1, &mut parsed);
                }
                prop_assert_eq!(quick, parsed);
            }
        }
    }
}
