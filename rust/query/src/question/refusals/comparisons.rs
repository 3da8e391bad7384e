//! Comparisons with a constant that the other side can never be, or always exceeds.

use base::{Error, Result};
use classad::{BinaryOp, Expr, Value};
use jobs::View;

use super::{Checker, refusal, shown};
use crate::question::aliases;
use crate::question::scope::{Type, comparison, is_equality, number, text};
use crate::question::syntax::bare_date;
use crate::question::tokens::tokens;
use crate::{missing_fields, plan, time};

/// Other tools' words for a status or an outcome.
const SYNONYMS: [(&str, &[&str]); 5] = [
    ("succeeded", &["completed", "complete", "done", "finished", "success", "successful", "ok"]),
    ("failed", &["error", "fail", "failure", "crashed"]),
    ("removed", &["cancelled", "canceled", "killed", "aborted", "deleted"]),
    ("idle", &["pending", "queued", "waiting"]),
    ("held", &["hold", "on hold"]),
];

/// From `JobStatus` 1 up.
const JOB_STATUSES: [&str; 7] =
    ["idle", "running", "removed", "completed", "held", "transferring", "suspended"];

/// One side of a comparison, and what it is compared with.
struct Sides<'e> {
    subject: &'e Expr,
    op: BinaryOp,
    other: &'e Expr,
    /// The subject is written second.
    is_mirrored: bool,
}

impl Sides<'_> {
    fn with(&self, subject: &str, other: &str) -> String {
        let (left, right) = if self.is_mirrored { (other, subject) } else { (subject, other) };
        format!("{left} {} {right}", self.op.symbol())
    }

    fn with_other(&self, other: &str) -> String {
        self.with(&shown(self.subject), other)
    }
}

impl Checker<'_> {
    #[inline(never)]
    pub(super) fn check_comparison(&mut self, expr: &Expr) -> Result<()> {
        if let Some(date) = bare_date(expr).filter(|_| self.scope.date(expr).is_none()) {
            let date = String::from_utf8_lossy(date);
            return Err(Error::Query(format!(
                "there is no date {date}; write year-month-day, or put spaces around - to subtract"
            )));
        }
        if let Some((left, op, right)) = comparison(expr) {
            self.check_sides(&Sides { subject: left, op, other: right, is_mirrored: false })?;
            self.check_sides(&Sides { subject: right, op, other: left, is_mirrored: true })?;
        } else if let Expr::Call(call) = expr
            && let (b"member", [subject, Expr::List(items)]) = (call.name().lower(), call.args())
        {
            for other in items {
                self.check_sides(&Sides { subject, op: BinaryOp::Eq, other, is_mirrored: false })?;
            }
        }
        Ok(())
    }

    fn check_sides(&mut self, sides: &Sides<'_>) -> Result<()> {
        if sides.subject.as_literal().is_some() {
            return self.quoted_column(sides).map_or(Ok(()), Err);
        }
        let found = match self.scope.type_of(sides.subject) {
            Type::OneOf(words) => unknown_word(sides, words),
            Type::Time => self.not_a_time(sides).or_else(|| self.whole_day(sides)),
            Type::Bucket => self.not_a_time(sides),
            Type::TimeField(name) => {
                if let Some(error) = self.not_a_time(sides).or_else(|| self.whole_day(sides)) {
                    let earliest = Expr::constant(Value::Real(time::EARLIEST));
                    self.doubt(Expr::binary(BinaryOp::Ge, Expr::Attr(name), earliest), error);
                }
                None
            }
            Type::Id if self.scope.view == View::Records => None,
            Type::Text | Type::Id => {
                self.not_text(sides).or_else(|| self.wildcard(sides).map(|(_, error)| error))
            }
            Type::Number => self.not_a_number(sides).or_else(|| not_a_time_part(sides)),
            Type::Unknown => {
                if let Some(name) = sides.subject.as_attr().filter(|name| self.scope.is_field(name))
                    && let Some(error) = job_status(sides).or_else(|| amount(sides))
                {
                    self.doubt(super::calls::is_number(name), error);
                } else if sides.subject.as_attr().is_some_and(|name| self.scope.is_field(name))
                    && let Some((evidence, error)) = self.wildcard(sides).or_else(|| self.time_as_text(sides))
                {
                    self.doubt(evidence, error);
                }
                None
            }
        };
        found.map_or(Ok(()), Err)
    }

    /// `owner == "al*"`, and what is true of a record that only the wildcard would match.
    fn wildcard(&self, sides: &Sides<'_>) -> Option<(Expr, Error)> {
        let written = text(sides.other).filter(|_| self.typed.values.is_empty())?;
        let is_pattern =
            written.trim_matches(['*', '%']).len() < written.len() && written.contains(char::is_alphabetic);
        let not = match sides.op {
            BinaryOp::Eq if is_pattern => "",
            BinaryOp::Ne if is_pattern => "!",
            _ => return None,
        };
        let subject = shown(sides.subject);
        let meant = format!("regexp({}, {subject})", aliases::glob(&written.replace('%', "*")));
        let evidence =
            plan::parse(format!("{meant} && {subject} != {}", shown(sides.other)).as_bytes()).ok()?;
        let why =
            format!("{} knows no wildcards; to compare with this very text, use `is`", sides.op.symbol());
        Some((evidence, refusal(why, format!("{not}{meant}"))))
    }

    /// `EventTime > "2026-10-15 08:00"` is true of the whole day, since that field has a `T` for the space. The
    /// expression is true of a record whose field is written so.
    fn time_as_text(&self, sides: &Sides<'_>) -> Option<(Expr, Error)> {
        let written =
            str::from_utf8(bare_date(sides.other).or(text(sides.other).map(str::as_bytes))?).ok()?;
        let seconds = time::instant(written, &self.scope.zone).ok()?;
        let subject = shown(sides.subject);
        let sorts_as_iso =
            matches!(written.as_bytes(), [_, _, _, _] | [_, _, _, _, b'-', ..]) && !written.contains(' ');
        let meant = match sorts_as_iso {
            true if !matches!(sides.op, BinaryOp::Eq | BinaryOp::Ne) || written.len() >= 19 => return None,
            true => sides.with(&format!("substr({subject}, 0, {})", written.len()), &shown(sides.other)),
            false => {
                let local = self.scope.zone.to_datetime(jiff::Timestamp::from_second(seconds as i64).ok()?);
                sides.with_other(&format!("\"{local}\""))
            }
        };
        let evidence =
            plan::parse(format!(r#"regexp("^\d{{4}}-\d\d-\d\dT\d\d:", {subject})"#).as_bytes()).ok()?;
        Some((
            evidence,
            refusal(format!("{subject} is a time in text, which is compared letter by letter"), meant),
        ))
    }

    /// `"owner" == "ida"`, with a name quoted as in SQL.
    fn quoted_column(&self, sides: &Sides<'_>) -> Option<Error> {
        let name =
            text(sides.subject).filter(|_| !sides.is_mirrored && sides.other.as_literal().is_some())?;
        let is_typed = self.typed.values.is_empty();
        (is_typed && self.scope.view.has_column(&name.into()))
            .then(|| refusal("double quotes make text, not a name", sides.with(name, &shown(sides.other))))
    }

    fn not_a_time(&self, sides: &Sides<'_>) -> Option<Error> {
        let (subject, other) = (shown(sides.subject), shown(sides.other));
        if text(sides.other).is_some() && self.scope.as_number(sides.other, true).is_none() {
            let why = format!("{subject} is a time, and {other} is not one");
            return Some(refusal(why, sides.with_other("\"2027-01-31 14:00\"")));
        }
        let value =
            number(sides.other).filter(|&value| value != 0.0 && value != -1.0 && !time::is_plausible(value));
        // 2026/1/5 is a fraction, and sentinels such as 1e18 are later than any time.
        let value = value.filter(|value| *value < 1e15)?;
        let (why, date) =
            (format!("{subject} is a time in epoch seconds, and {other} is not"), other.replace(' ', ""));
        let meant = match sides.subject.as_call().map(|(name, arguments)| (name.lower(), arguments)) {
            _ if (1e12..1e13).contains(&value) => sides.with_other(&(value / 1000.0).to_string()),
            _ if time::instant(&date, &self.scope.zone).is_ok() => sides.with_other(&format!("\"{date}\"")),
            Some((b"hour", [time])) => sides.with(&format!("hour_of_day({})", shown(time)), &other),
            Some((b"day", [time])) => {
                sides.with(&format!("getDayOfMonth({})", shown(time)), &other)
                    + &format!(", or with day_of_week({})", shown(time))
            }
            Some((b"week", [time])) => {
                sides.with(&format!("int(formatTime(int({}), \"%V\"))", shown(time)), &other)
            }
            Some((b"month", [time])) => sides.with(&format!("getMonth({})", shown(time)), &other),
            _ if value.fract() != 0.0 || value < 0.0 => sides.with_other("2027-01-31"),
            _ if value <= 24.0 => sides.with(&format!("hour_of_day({subject})"), &other),
            _ => sides.with(&format!("time() - {subject}"), &other),
        };
        Some(refusal(why, meant))
    }

    /// `end_time == 2026-10-15` would match one second of that day.
    fn whole_day(&self, sides: &Sides<'_>) -> Option<Error> {
        let name = sides.other.as_attr().map(|name| name.as_bytes());
        let written = bare_date(sides.other).or(text(sides.other).map(str::as_bytes)).or(name)?;
        let bucket = match written {
            _ if !is_equality(sides.op) || self.scope.as_number(sides.other, true).is_none() => return None,
            b"today" | b"yesterday" => "day",
            [_, _, _, _] => "year",
            [_, _, _, _, b'-', _, _] => "month",
            [_, _, _, _, b'-', ..] if !written.contains(&b':') => "day",
            _ => return None,
        };
        let (subject, other) = (shown(sides.subject), shown(sides.other));
        Some(refusal(
            format!("{other} is only the first second of that {bucket}"),
            sides.with(&format!("{bucket}({subject})"), &other),
        ))
    }

    fn not_text(&self, sides: &Sides<'_>) -> Option<Error> {
        let value = number(sides.other)?;
        // As it was typed, since the job 10.10 is not the job 10.1.
        let mut typed =
            tokens(self.typed.text, true).into_iter().filter_map(|token| str::from_utf8(token.text).ok());
        let digits =
            typed.find(|token| token.parse() == Ok(value)).map_or_else(|| shown(sides.other), str::to_owned);
        let (subject, mut meant) = (shown(sides.subject), sides.with_other(&format!("\"{digits}\"")));
        if self.scope.type_of(sides.subject) == Type::Id && !digits.contains('.') {
            meant += &format!(
                ", or for a whole cluster or array {}",
                sides.with(&format!("int(real({subject}))"), &digits)
            );
        }
        Some(refusal(format!("{subject} is text, and {digits} is a number"), meant))
    }

    fn not_a_number(&self, sides: &Sides<'_>) -> Option<Error> {
        text(sides.other).filter(|_| self.scope.as_number(sides.other, false).is_none())?;
        let why = format!("{} is a number, and {} is text", shown(sides.subject), shown(sides.other));
        amount(sides).or_else(|| weekday(sides, &why)).or(Some(Error::Query(why)))
    }
}

/// `memory_used_mb > "4GB"`
fn amount(sides: &Sides<'_>) -> Option<Error> {
    let (written, subject) = (text(sides.other)?, shown(sides.subject));
    let meant = sides.with_other(&aliases::amount(written, &subject)?);
    Some(refusal(format!("{subject} is a plain number, and \"{written}\" is text"), meant))
}

/// `day_of_week(t) == "Monday"`
fn weekday(sides: &Sides<'_>, why: &str) -> Option<Error> {
    let written = text(sides.other)?.to_ascii_lowercase();
    let day =
        ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].iter().position(|day| written.starts_with(day))?;
    Some(refusal(why, sides.with_other(&(day + 1).to_string())))
}

/// `day_of_week(t) == 0`, which is Sunday in cron and Monday in pandas.
fn not_a_time_part(sides: &Sides<'_>) -> Option<Error> {
    let is_weekday = sides.subject.as_call()?.0.matches(b"day_of_week");
    (is_weekday && is_equality(sides.op) && number(sides.other) == Some(0.0))
        .then(|| refusal("day_of_week is 1 for Monday and 7 for Sunday", sides.with_other("7")))
}

/// `JobStatus == "Held"`
fn job_status(sides: &Sides<'_>) -> Option<Error> {
    let written = text(sides.other)
        .filter(|_| sides.subject.as_attr().is_some_and(|name| name.matches(b"JobStatus")))?;
    let code = JOB_STATUSES.iter().position(|status| status.eq_ignore_ascii_case(written))? + 1;
    Some(refusal(
        "JobStatus is a number; the jobs view has a status in words",
        sides.with_other(&code.to_string()),
    ))
}

fn unknown_word(sides: &Sides<'_>, words: &[&str]) -> Option<Error> {
    let known = |written: &str| words.iter().find(|word| word.eq_ignore_ascii_case(written)).copied();
    let written = match (text(sides.other), sides.other.as_attr()) {
        _ if !is_equality(sides.op) => return None,
        (Some(word), _) if words.contains(&word) => return None,
        (Some(word), _) if known(word).is_some() && matches!(sides.op, BinaryOp::Eq | BinaryOp::Ne) => {
            return None;
        }
        (Some(word), _) => word.to_ascii_lowercase(),
        // The shell has taken the quotes.
        (_, Some(name)) => known(name.as_str())?.to_owned(),
        _ => number(sides.other)?.to_string(),
    };
    let why = format!(
        "{} is never {}; it is one of {}",
        shown(sides.subject),
        shown(sides.other),
        words.join(", ")
    );
    let synonym =
        SYNONYMS.iter().find(|(_, others)| others.contains(&&written[..])).and_then(|(word, _)| known(word));
    Some(match synonym.or_else(|| missing_fields::nearest(&written, words.iter().copied())) {
        Some(word) => refusal(why, sides.with_other(&format!("\"{word}\""))),
        None => Error::Query(why),
    })
}
