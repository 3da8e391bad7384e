//! Combines the output options, in command-line order, into a layout.

use std::collections::BTreeMap;

use classad::Name;
use fastlog_core::Result;

use super::ads::AdSyntax;
use super::table::{Clauses, Renderer, Table};
use crate::text::list_items;

/// One output option.
#[derive(Clone, Debug)]
pub enum Directive {
    /// `-format PRINTF EXPRESSION`
    Format { printf: Vec<u8>, expression: Vec<u8> },
    /// `-af:FLAGS EXPRESSION...`
    Autoformat { flags: Vec<u8>, expressions: Vec<Vec<u8>> },
    /// `-print-format PATH`, with the text of the file.
    PrintFormat { path: String, text: Vec<u8> },
    /// `-attributes A,B`
    Attributes(Vec<u8>),
    /// `-long`, `-xml`, `-json`, ...
    Syntax(AdSyntax),
    /// Cut each line of a table after this many bytes.
    LineWidth(usize),
}

#[derive(Clone)]
pub enum Layout {
    /// Whole ads, or only these of their attributes.
    Ads(AdSyntax, Vec<Name>),
    Table(Table),
}

/// The text around and between the records.
#[derive(Default)]
pub struct Frame {
    pub header: Vec<u8>,
    pub between: &'static [u8],
    pub after_each: &'static [u8],
    pub footer: Vec<u8>,
}

impl Frame {
    pub fn of(layout: &Layout) -> Frame {
        match layout {
            Layout::Ads(syntax, _) => Frame::of_ads(*syntax),
            Layout::Table(_) => Frame::default(),
        }
    }

    /// The header, separators and footer that a list of ads needs in this syntax.
    pub fn of_ads(syntax: AdSyntax) -> Frame {
        const XML: &str =
            "<?xml version=\"1.0\"?>\n<!DOCTYPE classads SYSTEM \"classads.dtd\">\n<classads>\n";
        let [header, between, after_each, footer] = match syntax {
            AdSyntax::JsonLines => ["", "", "", ""],
            AdSyntax::Long => ["", "", "\n", ""],
            AdSyntax::Json => ["[\n", ",\n", "", "]\n"],
            AdSyntax::New => ["{\n", ",\n", "", "}\n"],
            AdSyntax::Xml => [XML, "", "", "</classads>\n"],
        }
        .map(str::as_bytes);
        Frame { header: header.into(), between, after_each, footer: footer.into() }
    }
}

pub struct Output {
    /// `None` if no option chose a layout, so that the command's default applies.
    pub layout: Option<Layout>,
    /// The `WHERE`, `GROUP BY` and other clauses of the print formats.
    pub clauses: Clauses,
    pub line_width: Option<usize>,
}

impl Output {
    /// `renderers` are extra `PRINTAS` functions that only the calling command has.
    pub fn of(directives: &[Directive], renderers: &'static [Renderer]) -> Result<Output> {
        let (mut table, mut clauses) = (None::<Table>, Clauses::default());
        let (mut syntax, mut attributes, mut line_width) = (None, Vec::new(), None);
        for directive in directives {
            let columns_before = table.as_ref().map_or(0, Table::len);
            match directive {
                Directive::Format { printf, expression } => {
                    table.get_or_insert_default().add_format(printf, expression)?;
                }
                // With `-long`, the attributes that these columns read are the ones printed.
                Directive::Autoformat { flags, expressions } => {
                    let table = table.get_or_insert_default();
                    table.add_autoformat(flags, expressions)?;
                    let given = table.len() - expressions.len();
                    attributes.extend(table.references(given));
                }
                Directive::PrintFormat { path, text } => {
                    let table = table.get_or_insert_default();
                    table.add_print_format(path, text, renderers, &mut clauses)?;
                    attributes = table.references(columns_before);
                }
                Directive::Attributes(list) => attributes = list_items(list).map(Name::new).collect(),
                Directive::Syntax(AdSyntax::Long) => syntax = syntax.or(Some(AdSyntax::Long)),
                Directive::Syntax(chosen) => syntax = Some(*chosen),
                Directive::LineWidth(width) => line_width = Some(*width),
            }
        }
        // The first spelling of each name counts.
        let distinct: BTreeMap<_, _> = attributes.iter().rev().map(|name| (name.lower(), name)).collect();
        let layout = match syntax {
            Some(syntax) => Some(Layout::Ads(syntax, distinct.into_values().cloned().collect())),
            None => table.map(|table| Layout::Table(table.cut_at(line_width))),
        };
        Ok(Output { layout, clauses, line_width })
    }
}
