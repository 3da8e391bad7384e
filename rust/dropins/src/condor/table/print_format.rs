//! Reads a `-print-format` file: `SELECT`, a line for each column, then `WHERE`, `GROUP BY` and `SUMMARY`.

use classad::Expr;
use fastlog_core::query::parse;
use fastlog_core::{Error, Result};

use super::column::{Column, Filler, Subject};
use super::printf::{MAX_WIDTH, Printf};
use super::render::{self, Renderer};
use super::{Separators, Table, escapes};

/// The parts of a print format other than its columns. Each command uses only those that the original does.
#[derive(Clone, Default)]
pub struct Clauses {
    pub constraints: Vec<Expr>,
    /// `GROUP BY`. The original sorts by the text of the values, and never in reverse.
    pub order: Vec<Expr>,
    pub no_title: bool,
    pub no_header: bool,
    /// It has `SUMMARY` or `SUMMARY STANDARD`.
    pub summary: bool,
    /// It has `UNIQUE` or `FROM AUTOCLUSTER`.
    pub aggregates: bool,
}

#[derive(Clone, Copy)]
enum Section {
    Select,
    Where,
    Group,
    Summary,
}

const COLUMN_KEYWORDS: &str =
    "ALWAYS AS AUTO FIT LEFT NOPREFIX NOSUFFIX OR PRINTAS PRINTF RENDERAS RIGHT TRUNCATE WIDTH";

struct Reader<'a> {
    table: &'a mut Table,
    clauses: &'a mut Clauses,
    renderers: &'static [Renderer],
    section: Section,
    /// With `LABEL`, the text between a column's name and its value.
    label_separator: Option<Vec<u8>>,
}

impl Table {
    /// A command's own `renderers` come before the shared ones.
    pub fn add_print_format(
        &mut self,
        path: &str,
        text: &[u8],
        renderers: &'static [Renderer],
        clauses: &mut Clauses,
    ) -> Result<()> {
        self.separators = Separators::spaces_and_lines();
        let mut reader =
            Reader { table: self, clauses, renderers, section: Section::Select, label_separator: None };
        let lines = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).split(|&byte| byte == b'\n');
        let mut whole = Vec::new();
        for (line, number) in lines.map(<[u8]>::trim_ascii).chain([&b""[..]]).zip(1..) {
            if !line.starts_with(b"#") {
                whole.extend_from_slice(line);
                if whole.pop_if(|last| *last == b'\\').is_none() {
                    reader.line(&whole).map_err(|why| Error::Query(format!("{path}:{number}: {why}")))?;
                    whole.clear();
                }
            }
        }
        Ok(())
    }
}

impl Reader<'_> {
    fn line(&mut self, line: &[u8]) -> Result<()> {
        let mut words = Words(line);
        let is_string = words.is_at_quote();
        match words.next() {
            None => return Ok(()),
            Some(_) if is_string => words = Words(line),
            Some(b"SELECT") => return self.select(words),
            Some(b"SUMMARY") => {
                self.section = Section::Summary;
                self.clauses.summary = words.next() != Some(b"NONE");
                return Ok(());
            }
            Some(b"WHERE" | b"AND") => self.section = Section::Where,
            Some(b"GROUP") => {
                self.section = Section::Group;
                words = Words(words.0.trim_ascii_start().strip_prefix(b"BY").unwrap_or(words.0));
            }
            Some(b"JOIN") => return Err(Error::Query("JOIN is not supported".into())),
            Some(_) => words = Words(line),
        }
        match self.section {
            _ if words.0.trim_ascii().is_empty() => {}
            Section::Select => self.column(words)?,
            Section::Where => self.clauses.constraints.push(parse(words.0)?),
            Section::Group => self.clauses.order.push(parse(words.expression("AS ASCENDING DESCENDING"))?),
            Section::Summary => {}
        }
        Ok(())
    }

    fn select(&mut self, mut words: Words<'_>) -> Result<()> {
        self.section = Section::Select;
        let (clauses, separators) = (&mut *self.clauses, &mut self.table.separators);
        while let Some(word) = words.next() {
            let mut text = || words.argument(word).map(escapes::in_text);
            match word {
                b"FROM" => clauses.aggregates |= text()? == b"AUTOCLUSTER",
                b"UNIQUE" => clauses.aggregates = true,
                b"BARE" => (clauses.no_title, clauses.no_header) = (true, true),
                b"NOTITLE" => clauses.no_title = true,
                b"NOHEADER" => clauses.no_header = true,
                b"NOSUMMARY" => clauses.summary = false,
                b"LABEL" => self.label_separator = Some(b" = ".into()),
                b"SEPARATOR" if self.label_separator.is_some() => self.label_separator = Some(text()?),
                b"RECORDPREFIX" => separators.before_row = text()?,
                b"RECORDSUFFIX" => separators.after_row = text()?,
                b"FIELDPREFIX" => separators.before_cell = text()?,
                b"FIELDSUFFIX" => separators.after_cell = text()?,
                _ => return Err(wrong(word, "is not an option of SELECT")),
            }
        }
        Ok(())
    }

    fn column(&mut self, mut words: Words<'_>) -> Result<()> {
        let text = words.expression(COLUMN_KEYWORDS);
        let mut column = Column { grows: true, ..Column::new(Subject::new(text)?, None, 0) };
        let (mut label, mut printf, mut width, mut fits) = (text.to_vec(), None, None, false);
        while let Some(word) = words.next() {
            match word {
                b"AS" => label = Some(words.heading()?).filter(|it| !it.is_empty()).unwrap_or(label),
                b"PRINTF" => printf = Some(escapes::in_format(words.argument(word)?)),
                b"PRINTAS" | b"RENDERAS" => {
                    let name = words.argument(word)?;
                    let renderer = render::find(name, self.renderers)
                        .ok_or_else(|| wrong(name, "is not a known way to print a value"))?;
                    column.renderer = Some(renderer);
                    printf = printf.filter(|_| word == b"RENDERAS").or(renderer.printf.map(Vec::from));
                }
                b"WIDTH" => match words.argument(word)? {
                    b"AUTO" => (column.grows, column.truncates) = (true, false),
                    number => {
                        let parsed = str::from_utf8(number).ok().and_then(|it| it.parse::<isize>().ok());
                        let parsed = parsed.filter(|width| width.unsigned_abs() <= MAX_WIDTH);
                        width = Some(parsed.ok_or_else(|| wrong(number, "is not a width up to 10000"))?);
                        (column.grows, column.truncates) = (false, true);
                    }
                },
                b"OR" => column.filler = filler(words.argument(word)?)?,
                b"LEFT" | b"RIGHT" => column.left = word == b"LEFT",
                b"FIT" => fits = true,
                b"TRUNCATE" => (column.truncates, fits) = (true, false),
                b"NOPREFIX" => column.prefixed = false,
                b"NOSUFFIX" => column.suffixed = false,
                b"ALWAYS" => column.always = true,
                // The original ignores other words, such as those of a comment.
                _ => {}
            }
        }
        column.truncates &= !fits;
        let printf = printf.unwrap_or_else(|| match width.filter(|_| self.pads_in_printf(&column)) {
            None | Some(0) => b"%v".into(),
            Some(width) if column.truncates => format!("%{width}.{}v", width.abs()).into(),
            Some(width) => format!("%{width}v").into(),
        });
        let mut printf = Printf::parse(&printf)?;
        let mut width = width.unwrap_or(-(label.len() as isize));
        match &self.label_separator {
            Some(separator) => {
                (printf, width) = (printf.labelled_as_format(&[&label[..], separator].concat()), 0)
            }
            None => self.table.headings.push(label),
        }
        let width = if width == 0 { printf.width() } else { width };
        (column.printf, column.width) = (Some(printf), width.unsigned_abs());
        column.left |= width < 0;
        self.table.columns.push(column);
        Ok(())
    }

    fn pads_in_printf(&self, column: &Column) -> bool {
        column.renderer.is_none() || self.label_separator.is_some()
    }
}

fn wrong(word: &[u8], why: &str) -> Error {
    Error::Query(format!("{} {why}", String::from_utf8_lossy(word)))
}

fn filler(word: &[u8]) -> Result<Filler> {
    match *word {
        [first, ..] if !b" ?*.-_#0".contains(&first) => Err(wrong(word, "is not one of ? * . - _ # 0")),
        [first, second, ..] if first == second => Ok(Filler::Wide(first)),
        [] | [b' ', ..] => Ok(Filler::Nothing),
        [first, ..] => Ok(Filler::One(first)),
    }
}

/// The rest of a line. Its words are split at white space, or held together by either kind of quote.
#[derive(Clone, Copy)]
struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    fn argument(&mut self, keyword: &[u8]) -> Result<&'a [u8]> {
        self.next().ok_or_else(|| wrong(keyword, "needs a value"))
    }

    fn is_at_quote(&self) -> bool {
        matches!(self.0.trim_ascii_start(), [b'"' | b'\'', ..])
    }

    /// The value of `AS`, which has escapes only if it starts with a quote.
    fn heading(&mut self) -> Result<Vec<u8>> {
        let decode = if self.is_at_quote() { escapes::in_text } else { <[u8]>::to_vec };
        self.argument(b"AS").map(decode)
    }

    /// Takes an expression, which ends before the first keyword that is neither the first word nor inside a
    /// string.
    fn expression(&mut self, keywords: &str) -> &'a [u8] {
        let (line, mut ahead) = (self.0, *self);
        ahead.next();
        loop {
            *self = ahead;
            let text = line[..line.len() - self.0.len()].trim_ascii();
            let quoted = self.is_at_quote();
            let ends_it = |word: &[u8]| {
                !quoted
                    && keywords.split(' ').any(|keyword| keyword.as_bytes() == word)
                    && parse(text).is_ok()
            };
            if ahead.next().is_none_or(ends_it) {
                return text;
            }
        }
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let (text, end) = match self.0.trim_ascii_start() {
            [] => return None,
            [quote @ (b'"' | b'\''), text @ ..] => {
                (text, memchr::memchr(*quote, text).map(|at| (at, at + 1)))
            }
            text => (text, text.iter().position(u8::is_ascii_whitespace).map(|at| (at, at))),
        };
        let (end, next) = end.unwrap_or((text.len(), text.len()));
        self.0 = &text[next..];
        Some(&text[..end])
    }
}
