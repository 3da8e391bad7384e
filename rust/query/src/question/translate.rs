//! What SQL, Python, pandas or awk text is in the ClassAd language. The result is only ever suggested.

use std::iter::Peekable;

use classad::{Expr, Name};

use super::aliases;
use super::scope::Scope;
use super::tokens::{Kind, Token, tokens};

/// Longer text gets no suggestion, which also bounds the recursion.
const MAX_TOKENS: usize = 200;
const COMPARISONS: [&str; 9] = ["==", "!=", "<", "<=", ">", ">=", "=?=", "=!=", "="];

pub fn translated(text: &[u8], scope: &Scope) -> Option<String> {
    let tokens = Some(tokens(text, false)).filter(|tokens| tokens.len() <= MAX_TOKENS)?;
    let mut words = (0..tokens.len()).map(|at| respelled(&tokens, at, scope)).peekable();
    let items = sequence(&mut words);
    (items.len() == 1 && words.next().is_none()).then(|| items.concat())
}

/// For mistakes that no other expression would mend.
pub fn advice(tokens: &[Token<'_>]) -> Option<&'static str> {
    let has =
        |word: &str| tokens.iter().skip(1).any(|token| token.text.eq_ignore_ascii_case(word.as_bytes()));
    let mut depth = 0;
    let has_outer_comma = tokens.iter().any(|token| {
        depth += i32::from(matches!(token.text, b"(" | b"{" | b"["));
        depth -= i32::from(matches!(token.text, b")" | b"}" | b"]"));
        depth == 0 && token.text == b","
    });
    let is_thousands = |parts: &[Token<'_>]| {
        parts[1].text == b"," && parts[0].kind == Kind::Number && parts[2].kind == Kind::Number
    };
    Some(match tokens {
        [only] if only.text == b"*" => "leave the columns out to get every field",
        _ if tokens.iter().any(|token| text_of(token).contains(['“', '”', '‘', '’'])) => {
            "text goes between straight double quotes"
        }
        _ if has("as") => "a column's name goes in front: name=expression",
        _ if has("desc") || has("asc") => {
            "to sort from the largest, add --desc, or descending=True in Python"
        }
        _ if has("then") || has("else") => "a choice is written: condition ? this : that",
        _ if has_outer_comma && tokens.windows(3).any(is_thousands) => "numbers are written without commas",
        _ if has_outer_comma => "give each expression as an option, or an argument, of its own",
        _ if tokens.iter().any(|token| token.text == b"$") => {
            "fields have names, which `fastlog fields` lists"
        }
        _ => return None,
    })
}

/// Whether the single-quoted token stands where text is much likelier than a name.
pub fn stands_for_text(tokens: &[Token<'_>], at: usize) -> bool {
    let before = |by: usize| at.checked_sub(by).map(|at| text_of(&tokens[at]).to_ascii_lowercase());
    let takes_text = |name: &str| {
        ["regexp", "replace", "member", "stringlist", "strcat", "join", "abstime", "reltime", "in", "isin"]
            .iter()
            .any(|function| name == *function || function.len() > 4 && name.starts_with(function))
    };
    match before(1).as_deref() {
        Some("(") => before(2).is_some_and(|name| takes_text(&name)) || before(3).as_deref() == Some("."),
        Some("," | "{" | "[" | "?" | ":" | "?:" | "<>" | "===" | "!==" | "~" | "=~" | "!~") => true,
        Some("like" | "ilike" | "between" | "and" | "is" | "isnt") => true,
        Some(symbol) => COMPARISONS.contains(&symbol),
        None => tokens.get(1).is_some_and(|next| next.text.eq_ignore_ascii_case(b"in")),
    }
}

fn text_of(token: &Token<'_>) -> String {
    String::from_utf8_lossy(token.text).into_owned()
}

/// The token's counterpart, where it has one of its own.
fn respelled(tokens: &[Token<'_>], at: usize, scope: &Scope) -> String {
    let text = text_of(&tokens[at]);
    let in_double_quotes = |quote| format!("\"{}\"", text.trim_matches(quote).replace('"', "\\\""));
    match tokens[at].kind {
        Kind::SingleQuoted if stands_for_text(tokens, at) => in_double_quotes('\''),
        Kind::Pattern => in_double_quotes('/'),
        Kind::Date => text.replace('/', "-"),
        // Compared with a time, `7d` is an age.
        Kind::Number if is_age(tokens, at, scope) => format!("\"{text}\""),
        Kind::Number => {
            // The unit is that of the nearest field, which nearly always comes first.
            let around = tokens[..at].iter().rev().chain(&tokens[at..]);
            let mut names = around.filter(|token| token.kind == Kind::Word).map(text_of);
            names.find_map(|name| aliases::amount(&text, &name)).unwrap_or(text)
        }
        Kind::Symbol => match &text[..] {
            "=" | "===" => "==".into(),
            "<>" | "!==" => "!=".into(),
            "=>" => ">=".into(),
            "=<" => "<=".into(),
            _ => text,
        },
        _ => text,
    }
}

fn is_age(tokens: &[Token<'_>], at: usize, scope: &Scope) -> bool {
    let follows_time = match &tokens[..at] {
        [.., operator, _, _] if operator.text == b"-" => false,
        [.., name, operator] => {
            COMPARISONS.contains(&&text_of(operator)[..])
                && scope.type_of(&Expr::Attr(Name::new(name.text))).is_time()
        }
        _ => false,
    };
    follows_time && tokens[at].text.last().is_some_and(u8::is_ascii_alphabetic)
}

/// The items between commas, up to a closing bracket, which is left.
fn sequence(words: &mut Peekable<impl Iterator<Item = String>>) -> Vec<String> {
    let (mut items, mut terms) = (Vec::new(), Vec::<String>::new());
    while let Some(word) = words.next_if(|word| !matches!(&word[..], ")" | "]" | "}")) {
        let ends_in_operand = terms.last().is_some_and(|last| is_operand(last));
        let term = match &word[..] {
            "," => {
                items.push(condition(&std::mem::take(&mut terms)));
                continue;
            }
            "(" | "[" | "{" => {
                let inner = sequence(words);
                words.next();
                match (&word[..], terms.pop_if(|_| ends_in_operand)) {
                    ("(", Some(callee)) => call(&callee, inner),
                    ("[", Some(base)) => format!("{base}[{}]", inner.join(", ")),
                    ("(", None) => format!("({})", inner.join(", ")),
                    (_, before) => format!("{}{{{}}}", before.unwrap_or_default(), inner.join(", ")),
                }
            }
            "." if ends_in_operand => {
                format!("{}.{}", terms.pop().unwrap_or_default(), words.next().unwrap_or_default())
            }
            _ => word,
        };
        terms.push(term);
    }
    items.extend((!terms.is_empty()).then(|| condition(&terms)));
    items
}

fn is_operand(term: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["and", "or", "not", "in", "is", "isnt", "like", "ilike", "between"];
    term.ends_with(|last: char| last.is_alphanumeric() || "_)]}\"'".contains(last))
        && !KEYWORDS.iter().any(|keyword| is(term, keyword))
}

fn is(term: &str, keyword: &str) -> bool {
    term.eq_ignore_ascii_case(keyword)
}

/// A function's call, or a method's, whose receiver becomes the first argument.
fn call(callee: &str, mut arguments: Vec<String>) -> String {
    let mut name = callee.to_owned();
    if let Some((receiver, method)) = callee.rsplit_once('.') {
        arguments.insert(0, receiver.trim_end_matches(".str").into());
        name = method.into();
    }
    arguments.retain(|argument| argument != "*");
    if let [only] = &mut arguments[..]
        && let Some((_, value)) = only.split_once(' ').filter(|(first, _)| is(first, "distinct"))
    {
        (*only, name) = (value.into(), format!("{name}_distinct"));
    }
    aliases::function(&name, &arguments).unwrap_or_else(|| format!("{name}({})", arguments.join(", ")))
}

/// Clauses joined by `and` and `or`.
fn condition(terms: &[String]) -> String {
    let (mut text, mut start, mut in_between) = (String::new(), 0, false);
    for (at, term) in terms.iter().enumerate() {
        let joint = match &term.to_ascii_lowercase()[..] {
            "between" => {
                in_between = true;
                continue;
            }
            "and" if std::mem::take(&mut in_between) => continue,
            "and" | "&&" | "&" => "&&",
            "or" | "||" | "|" => "||",
            _ => continue,
        };
        text += &format!("{} {joint} ", clause(&terms[start..at]));
        start = at + 1;
    }
    text + &clause(&terms[start..])
}

fn clause(terms: &[String]) -> String {
    if let [first, rest @ ..] = terms
        && is(first, "not")
    {
        return negated(&clause(rest));
    }
    let is_test = |term: &String| {
        ["in", "like", "ilike", "between", "is", "~", "=~", "!~"].iter().any(|test| is(term, test))
    };
    let Some(at) = terms.iter().skip(1).position(is_test).map(|at| at + 1) else { return arithmetic(terms) };
    let is_negated = is(&terms[at - 1], "not");
    let subject = arithmetic(&terms[..at - usize::from(is_negated)]);
    let test = match (&terms[at].to_ascii_lowercase()[..], &terms[at + 1..]) {
        ("in", [list]) if list.starts_with(['(', '{']) => {
            format!("member({subject}, {})", aliases::list(list))
        }
        ("in", [text]) if subject.starts_with('"') => {
            aliases::function("contains", &[text.clone(), subject]).unwrap_or_default()
        }
        ("like" | "ilike", [pattern]) => format!("regexp({}, {subject}, \"i\")", aliases::like(pattern)),
        ("~" | "=~", [pattern]) => format!("regexp({pattern}, {subject})"),
        ("!~", [pattern]) => format!("!regexp({pattern}, {subject})"),
        ("is", [not, value]) if is(not, "not") => format!("{subject} isnt {}", or_undefined(value)),
        ("is", [value]) => format!("{subject} is {}", or_undefined(value)),
        ("between", bounds) => {
            let bounds: Vec<_> = bounds.split(|term| is(term, "and")).map(arithmetic).collect();
            aliases::function("between", &[&[subject], &bounds[..]].concat()).unwrap_or_default()
        }
        _ => return arithmetic(terms),
    };
    if is_negated { negated(&test) } else { test }
}

fn or_undefined(value: &str) -> &str {
    if is(value, "null") || value == "None" { "undefined" } else { value }
}

fn negated(condition: &str) -> String {
    let is_one_term = ["(", "member(", "regexp("].iter().any(|start| condition.starts_with(start))
        && condition.ends_with(')')
        && condition.matches('(').count() == 1;
    if is_one_term || !condition.contains(' ') { format!("!{condition}") } else { format!("!({condition})") }
}

fn arithmetic(terms: &[String]) -> String {
    let (mut done, mut terms) = (Vec::<String>::new(), terms.iter().peekable());
    while let Some(term) = terms.next() {
        let left = done.last().filter(|last| is_operand(last)).cloned();
        let merged = match (&term[..], left, terms.peek()) {
            ("**" | "^", Some(left), Some(right)) => format!("pow({left}, {right})"),
            ("//", Some(left), Some(right)) => {
                // Whatever was multiplied before is divided too.
                let mut dividend = left;
                while let [.., factor, operator, _] = &done[..]
                    && matches!(&operator[..], "*" | "/" | "%")
                {
                    dividend = format!("{factor} {operator} {dividend}");
                    done.truncate(done.len() - 2);
                }
                format!("floor({dividend} / {right})")
            }
            ("-" | "!" | "~", None, Some(operand)) => {
                done.push(format!("{}{operand}", term.replace('~', "!")));
                terms.next();
                continue;
            }
            _ => {
                done.push(term.clone());
                continue;
            }
        };
        done.pop();
        done.push(merged);
        terms.next();
    }
    done.join(" ")
}
