//! Printing expressions and values, byte for byte as HTCondor does.

use std::fmt;

use crate::expr::{PRIMARY_PRECEDENCE, UNARY_PRECEDENCE};
use crate::lexer::{is_name_byte, keyword};
use crate::number::append;
use crate::time::{write_duration, write_instant};
use crate::{Ad, BinaryOp, Expr, Literal, Step, Syntax, Value, write_real};

impl Expr {
    /// Appends the source text. Old syntax is the form of `-long` and `-af:r`.
    pub fn write(&self, syntax: Syntax, out: &mut Vec<u8>) {
        Printer::new(syntax, out).expr(self);
    }
}

impl Value<'_> {
    /// Appends the value as a literal. Old syntax is the form of `-af:V`.
    pub fn write(self, syntax: Syntax, out: &mut Vec<u8>) {
        Printer::new(syntax, out).value(self);
    }
}

impl Ad {
    /// Appends the ad in brackets, on one line.
    pub fn write(&self, syntax: Syntax, out: &mut Vec<u8>) {
        Printer::new(syntax, out).ad(self);
    }
}

/// Old syntax, with U+FFFD for bytes that are not UTF-8.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(Syntax::Old, &mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

/// Old syntax, with U+FFFD for bytes that are not UTF-8.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(Syntax::Old, &mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

/// Appends a string literal.
pub fn write_string(text: &[u8], syntax: Syntax, out: &mut Vec<u8>) {
    write_quoted(text, b'"', syntax, out);
}

/// Appends a name, in single quotes if it is a keyword or not a plain identifier.
pub fn write_name(name: &[u8], syntax: Syntax, out: &mut Vec<u8>) {
    if is_plain_name(name) && !name.eq_ignore_ascii_case(b"parent") {
        out.extend_from_slice(name);
    } else {
        write_quoted(name, b'\'', syntax, out);
    }
}

fn is_plain_name(name: &[u8]) -> bool {
    !matches!(name, [] | [b'0'..=b'9', ..])
        && name.iter().all(|&byte| is_name_byte(byte))
        && keyword(name).is_none()
}

fn write_quoted(text: &[u8], quote: u8, syntax: Syntax, out: &mut Vec<u8>) {
    out.push(quote);
    match syntax {
        Syntax::Old => {
            let mut start = 0;
            for at in memchr::memchr_iter(quote, text) {
                out.extend_from_slice(&text[start..at]);
                out.push(b'\\');
                start = at;
            }
            out.extend_from_slice(&text[start..]);
        }
        Syntax::New => {
            for &byte in text {
                match byte {
                    _ if byte == quote || byte == b'\\' => out.extend_from_slice(&[b'\\', byte]),
                    b' '..=b'~' => out.push(byte),
                    0x07..=0x0d => out.extend_from_slice(&[b'\\', b"abtnvfr"[usize::from(byte - 0x07)]]),
                    _ => out.extend_from_slice(&[
                        b'\\',
                        b'0' + byte / 64,
                        b'0' + byte / 8 % 8,
                        b'0' + byte % 8,
                    ]),
                }
            }
        }
    }
    out.push(quote);
}

pub(crate) struct Printer<'o> {
    pub(crate) out: &'o mut Vec<u8>,
    pub(crate) syntax: Syntax,
    /// The current margin, if lists and ads are spread over indented lines.
    pub(crate) indent: Option<usize>,
    /// Once the output is longer than this, the remaining members of lists and ads are left out.
    pub(crate) limit: usize,
}

struct Brackets {
    open: u8,
    close: u8,
    separator: &'static str,
    indent: usize,
}

const LIST: Brackets = Brackets { open: b'{', close: b'}', separator: ",", indent: 3 };
const AD: Brackets = Brackets { open: b'[', close: b']', separator: "; ", indent: 4 };

impl<'o> Printer<'o> {
    pub(crate) fn new(syntax: Syntax, out: &'o mut Vec<u8>) -> Printer<'o> {
        Printer { out, syntax, indent: None, limit: usize::MAX }
    }

    pub(crate) fn expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Literal(literal) => self.value(literal.value()),
            Expr::Attr(name) => write_name(name.as_bytes(), self.syntax, self.out),
            Expr::RootAttr(name) => {
                self.text(".");
                write_name(name.as_bytes(), self.syntax, self.out);
            }
            Expr::Paren(inner) => self.parenthesized(inner),
            Expr::Unary(op, operand) => {
                self.text(" ");
                self.text(op.symbol());
                self.operand(operand, UNARY_PRECEDENCE);
            }
            Expr::Binary(first, rest) => {
                self.operand(first, expr.precedence());
                for (op, operand) in rest {
                    self.operator(*op);
                    self.operand(operand, op.precedence() + 1);
                }
            }
            Expr::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                self.operand(condition, 1);
                self.text(" ? ");
                self.expr(then);
                self.text(" : ");
                self.expr(otherwise);
            }
            Expr::Path(base, steps) => self.path(base, steps),
            Expr::Call(call) => {
                self.word(call.name.as_bytes());
                self.text("(");
                for (index, arg) in call.args.iter().enumerate() {
                    self.text(if index == 0 { "" } else { "," });
                    self.expr(arg);
                }
                self.text(")");
            }
            Expr::List(items) => self.members(&LIST, items, Self::expr),
            Expr::Ad(ad) => self.ad(ad),
        }
    }

    pub(crate) fn value(&mut self, value: Value<'_>) {
        match value {
            Value::Undefined => self.text("undefined"),
            Value::Error => self.text("error"),
            Value::Bool(value) => self.text(if value { "true" } else { "false" }),
            Value::Int(value) => self.text(itoa::Buffer::new().format(value)),
            Value::Real(value) => write_real(value, self.syntax, self.out),
            Value::Str(text) => write_string(text, self.syntax, self.out),
            Value::AbsTime { seconds, offset } => {
                self.text("absTime(\"");
                write_instant(seconds, offset, self.out);
                self.text("\")");
            }
            Value::RelTime(seconds) => {
                self.text("relTime(\"");
                write_duration(seconds, self.out);
                self.text("\")");
            }
            Value::List(items) => self.members(&LIST, items, |printer, item| printer.value(*item)),
            Value::LazyList(list) => self.members(&LIST, list.items, Self::expr),
            Value::Map(entries) => self.attributes(entries.to_vec(), Self::value),
            Value::LazyAd(scope) => self.ad(&scope.to_ad()),
        }
    }

    fn ad(&mut self, ad: &Ad) {
        self.attributes(ad.iter().map(|(name, expr)| (name.as_bytes(), expr)).collect(), Self::expr);
    }

    /// HTCondor orders the attributes of an ad by length, then alphabetically.
    fn attributes<T: Copy>(&mut self, mut entries: Vec<(&[u8], T)>, print: fn(&mut Self, T)) {
        entries.sort_by(|(a, _), (b, _)| {
            a.len().cmp(&b.len()).then_with(|| crate::operators::compare_caseless(a, b))
        });
        self.members(&AD, &entries, |printer, &(name, definition)| {
            write_name(name, printer.syntax, printer.out);
            printer.text(" = ");
            print(printer, definition);
        });
    }

    fn members<T>(&mut self, brackets: &Brackets, members: &[T], print: impl Fn(&mut Self, &T)) {
        let outer = self.indent;
        let margin = outer.map(|indent| indent + brackets.indent);
        self.indent = margin.map(|margin| margin + brackets.indent);
        self.line_break(margin, "");
        self.out.push(brackets.open);
        self.text(if outer.is_none() { " " } else { "" });
        for (index, member) in members.iter().enumerate() {
            if self.out.len() > self.limit {
                break;
            }
            self.text(if index == 0 { "" } else { brackets.separator });
            self.line_break(self.indent, "");
            print(self, member);
        }
        self.line_break(margin, " ");
        self.out.push(brackets.close);
        self.indent = outer;
    }

    fn line_break(&mut self, margin: Option<usize>, on_one_line: &str) {
        match margin {
            Some(margin) => append(self.out, format_args!("\n{:margin$}", "")),
            None => self.text(on_one_line),
        }
    }

    fn path(&mut self, base: &Expr, steps: &[Step]) {
        match (base, steps) {
            (Expr::Literal(Literal::Int(_)), [Step::Select(_), ..]) => self.parenthesized(base),
            _ => self.operand(base, PRIMARY_PRECEDENCE),
        }
        for step in steps {
            match step {
                Step::Select(name) => {
                    self.text(".");
                    self.word(name.as_bytes());
                }
                Step::Index(index) => {
                    self.text("[");
                    self.expr(index);
                    self.text("]");
                }
            }
        }
    }

    /// A tree that was built rather than parsed may lack the parentheses that its shape needs.
    fn operand(&mut self, expr: &Expr, precedence: u8) {
        if expr.precedence() < precedence { self.parenthesized(expr) } else { self.expr(expr) }
    }

    fn parenthesized(&mut self, expr: &Expr) {
        self.text("(");
        self.expr(expr);
        self.text(")");
    }

    fn operator(&mut self, op: BinaryOp) {
        self.text(" ");
        self.text(match (op, self.syntax) {
            (BinaryOp::Is, Syntax::New) => "is",
            (BinaryOp::Isnt, Syntax::New) => "isnt",
            _ => op.symbol(),
        });
        self.text(" ");
    }

    /// Writes a function's name, or a name after a dot. There HTCondor leaves `parent` unquoted.
    fn word(&mut self, name: &[u8]) {
        if is_plain_name(name) {
            self.out.extend_from_slice(name);
        } else {
            write_name(name, self.syntax, self.out);
        }
    }

    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}
