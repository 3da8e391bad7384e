//! What the recorded tables leave out: the cases where HTCondor is wrong, messages, and the tree's methods.

mod common;

use classad::{Ad, Arena, Attribute, Attributes, Expr, Field, Name, Syntax, Value, function_names, parse};
use common::evaluate;

const GUIDE: &str = include_str!("../../../docs/language.md");

fn parsed(text: &str) -> Expr {
    parse(text.as_bytes(), Syntax::Old).unwrap()
}

fn joined(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

#[test]
fn the_guide_names_every_function() {
    let missing: Vec<_> = function_names()
        .filter(|name| !GUIDE.contains(&format!("`{name}(")) && !GUIDE.contains(&format!("`{name}`")))
        .collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn the_differences_in_the_guide_hold() {
    let (_, section) = GUIDE.split_once("## Differences from HTCondor").unwrap();
    let rows: Vec<_> = section.lines().filter_map(|line| line.strip_prefix("| `")).collect();
    assert!(rows.len() > 20);
    for row in rows {
        let (expr, rest) = row.split_once("` | `").unwrap();
        assert_eq!(evaluate(expr, "").unwrap(), rest.split_once("` |").unwrap().0, "{expr}");
    }
}

#[test]
fn agrees_with_htcondor_beyond_the_tables() {
    for (expr, value) in [
        (r#"versioncmp("9", "010")"#, "1"),
        (r#"versioncmp("091", 7)"#, "-1"),
        (r#"versioncmp("0100", "01")"#, "48"),
        ("+absTime(0)", "error"),
        ("regexp(error, undefined)", "error"),
        (r#"absTime("2024/3/1 12:30Z")"#, r#"absTime("2024-03-01T12:30:00-00:00")"#),
        ("splitTime([a = 1])", "error"),
        (r#"formatTime(0, "%-f %N %Ey %%Q")"#, r#""%-f %N 70 %Q""#),
        (r#"regexp("^a\11b$", eval("\"a\tb\" "))"#, "true"),
        (r#"regexp("^\p{Lu}[[:^digit:]]$", "Ab")"#, "true"),
        (r#"regexp("(?<=é)x", "éx")"#, "true"),
        (r#"regexp("(*UTF)(*UCP)^\w$", "é")"#, "true"),
        (r#"regexp("(*UTF)^\w$", "é")"#, "false"),
    ] {
        assert_eq!(evaluate(expr, "").unwrap(), value, "{expr}");
    }
}

#[test]
fn a_syntax_error_points_at_the_place() {
    for (text, offset, message) in [
        ("Owner = \"a\"", 6, "expected an operator, found `=` (to compare, write `==`)"),
        ("A > 1 and B", 6, "expected an operator, found `and` (write `&&`)"),
        ("Memory > 2GB", 10, "expected an operator, found `GB` (numbers take no units)"),
        ("size(A", 6, "expected `,` or `)`, found the end of the expression"),
        ("A == \"open", 5, "this quote is never closed"),
        ("A == \u{1b}", 5, "expected a value, found `\\x1b`"),
        ("a ? b : c d", 10, "expected an operator, found `d`"),
    ] {
        let error = parse(text.as_bytes(), Syntax::Old).unwrap_err();
        assert_eq!((error.offset, error.message.as_str()), (offset, message));
    }
    assert_eq!(Ad::parse_long(b"A = 1\r\n\r\n# note\r\nB = 2 +\r\n").unwrap_err().offset, 24);
}

#[test]
fn references_conjuncts_and_unknown_functions() {
    let expr = parsed("(a > MY.b && (TARGET.c || A)) && nosuch(.d, MY[\"e\"], f.g) && size(NoSuch())");
    assert_eq!(joined(&expr.references()), "a; b; d; e; f");
    assert_eq!(joined(&expr.unknown_functions()), "nosuch");
    assert_eq!(
        joined(&expr.conjuncts()),
        "a > MY.b; TARGET.c || A; nosuch(.d,MY[\"e\"],f.g); size(NoSuch())"
    );
}

#[test]
fn purity() {
    for pure in ["a + MY.b", "TARGET.c", "day(t)", "split(a)[0]", "formatTime(t)"] {
        assert!(parsed(pure).is_pure(), "{pure}");
    }
    for impure in
        ["time()", "CurrentTime", "MY.CurrentTime", "formatTime()", "eval(a)", "size(MY)", "MY[a]", "a.b"]
    {
        assert!(!parsed(impure).is_pure(), "{impure}");
    }
}

#[test]
fn substitution_keeps_the_shape_and_respects_nested_ads() {
    let bound = parsed("2 * x + MY.x + [x = 1; y = x].y")
        .substitute(&|name| name.matches(b"X").then(|| parsed("a - b")));
    assert_eq!(bound.to_string(), "2 * (a - b) + MY.x + [ x = 1; y = x ].y");
}

#[test]
fn plain_containers_work_in_any_expression() {
    let gpu = [(&b"Mem"[..], Value::Int(16))];
    let gpus = [Value::Map(&gpu), Value::Map(&[])];
    struct Record<'v>(Value<'v>);
    impl Attributes for Record<'_> {
        fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
            name.matches(b"Gpus").then_some(Field::Value(self.0))
        }

        fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
            arena.bump().alloc([(&b"Gpus"[..], Field::Value(self.0))])
        }
    }
    let (record, arena) = (Record(Value::List(&gpus)), Arena::default());
    let copy = Ad::copy_of(&record, &arena);
    for (text, value) in [
        ("Gpus.mem", "{ 16,undefined }"),
        ("Gpus[0][\"MEM\"]", "16"),
        ("countMatches(Mem > size(Gpus), Gpus)", "1"),
        ("MY", "[ Gpus = { [ Mem = 16 ],[  ] } ]"),
    ] {
        let expr = parsed(text);
        assert_eq!(arena.eval_plain(&expr, &record).unwrap().to_string(), value);
        assert_eq!(arena.eval_plain(&expr, &copy).unwrap().to_string(), value);
    }
}

#[test]
fn types_cross_threads() {
    fn shared<T: Send + Sync>() {}
    fn moved<T: Send>() {}
    shared::<(Name, Expr, Ad)>();
    moved::<Arena>();
}
