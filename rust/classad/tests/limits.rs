//! Large input works up to the limits, and is refused past them.

mod common;

use classad::{Abort, Ad, Arena, Expr, MAX_DEPTH, MAX_NESTING, Name, Syntax, Value, parse};
use common::{TextRecord, evaluate, on_main_stack};

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}x{}", open.repeat(depth), close.repeat(depth))
}

/// `A0 = first`, then each attribute defined by `step`, with `@` for the one before it.
fn ladder(first: &str, step: &str, rungs: usize) -> String {
    let rung = |at: usize| format!("A{} = {}\n", at + 1, step.replace('@', &format!("A{at}")));
    format!("A0 = {first}\n") + &(0..rungs).map(rung).collect::<String>()
}

/// Takes the expression through everything that walks a tree, and returns its value where `x` is 1.
fn exercise(text: &str) -> Result<String, Abort> {
    let expr = parse(text.as_bytes(), Syntax::Old).unwrap();
    assert!(parse(expr.to_string().as_bytes(), Syntax::Old).unwrap() == expr.clone());
    assert!(expr.substitute(&|_| None) == expr);
    assert_eq!(expr.references(), [Name::new("x")]);
    assert!(expr.is_pure() && expr.unknown_functions().is_empty() && !expr.conjuncts().is_empty());
    evaluate(text, "x = 1")
}

const NESTINGS: [(&str, &str, &str); 8] = [
    ("(", ")", "1"),
    ("(x + ", ")", "1001"),
    ("!", "", "true"),
    ("int(", ")", "1"),
    ("ifThenElse(x, ", ", 0)", "1"),
    ("false ? 0 : ", "", "1"),
    ("{", "}[0]", "1"),
    ("[a = ", "][\"a\"]", "1"),
];

#[test]
fn nesting_works_at_the_limit() {
    on_main_stack(|| {
        for (open, close, value) in NESTINGS {
            assert_eq!(exercise(&nested(open, close, MAX_NESTING)).unwrap(), value, "{open}");
        }
        assert_eq!(exercise(&nested("{", "}", MAX_NESTING)).unwrap().len(), 4 * MAX_NESTING + 1);
    });
}

#[test]
fn nesting_past_the_limit_is_a_parse_error() {
    on_main_stack(|| {
        for (open, close, _) in NESTINGS {
            for depth in [MAX_NESTING + 1, 100_000] {
                let error = parse(nested(open, close, depth).as_bytes(), Syntax::Old).unwrap_err();
                assert_eq!(error.message, "nested more than 1000 levels deep");
            }
        }
    });
}

#[test]
fn the_deepest_possible_tree_fits_the_stack() {
    on_main_stack(|| {
        let every_level = "0 || x && x | x ^ x & x == x < x << x + x * undefined ?: int(";
        let tallest = nested(every_level, ")", MAX_DEPTH / 12);
        let too_tall = nested(every_level, ")", MAX_NESTING);
        assert_eq!(exercise(&tallest), Err(Abort::Depth));
        let error = parse(too_tall.as_bytes(), Syntax::Old).unwrap_err();
        assert_eq!(error.message, "operators nested more than 4000 levels deep");

        // The same trees, first parsed when evaluation is itself nearly at its limit.
        let top = Expr::Attr(Name::new("A1990"));
        for tree in [tallest, too_tall] {
            let record = TextRecord::new(&ladder(&tree, "max({@})", 1_990));
            assert_eq!(Arena::default().eval(&top, &record).map(Value::is_error), Err(Abort::Depth));
        }
    });
}

#[test]
fn flat_chains_need_no_stack() {
    let chain = |term: &str, op: &str| vec![term; 50_000].join(op);
    assert_eq!(exercise(&chain("x", " + ")).unwrap(), "50000");
    assert_eq!(exercise(&(chain("x == 0", " || ") + " || x == 1")).unwrap(), "true");
    assert_eq!(exercise(&chain("(x > 0)", " && ")).unwrap(), "true");
    assert_eq!(exercise(&(chain("undefined", " ?: ") + " ?: x")).unwrap(), "1");
    assert_eq!(exercise(&format!("sum({{{}}})", chain("x", ","))).unwrap(), "50000");
    assert_eq!(evaluate(&(chain("MY", ".") + ".x"), "x = 1").unwrap(), "1");
}

#[test]
fn long_trails_of_references_work_and_longer_ones_abort() {
    on_main_stack(|| {
        for step in ["@", "@ + 0", "int(@)", "max({@})", "eval(\"@\")", "evalInEachContext(@ + 0, {[]})[0]"] {
            let ad = ladder("1", step, 5_000);
            assert_eq!(evaluate("A990", &ad).unwrap(), "1", "{step}");
            assert_eq!(evaluate("A5000", &ad), Err(Abort::Depth), "{step}");
        }
        for endless in ["A = {A}", "A = MY", "A = eval(S)\nS = \"eval(S)\""] {
            assert_eq!(evaluate("A", endless), Err(Abort::Depth), "{endless}");
        }
    });
}

#[test]
fn attributes_that_each_double_the_next_abort() {
    assert_eq!(evaluate("A16", &ladder("1", "@ + @", 16)).unwrap(), "65536");
    assert_eq!(evaluate("A62", &ladder("1", "@ + @", 62)), Err(Abort::Steps));
    assert_eq!(evaluate("isError(A62) || true", &ladder("1", "@ + @", 62)), Err(Abort::Steps));
    for step in ["strcat(@, @)", "{@, @}", "[a = @; b = @]", "join(@, {1, 2, 3})"] {
        assert!(evaluate("A62", &ladder("\"ab\"", step, 62)).is_err(), "{step}");
    }
    let wide = format!("S = \"{}\"", "x".repeat(1 << 20));
    assert_eq!(evaluate(&format!("strcat(S{})", ", S".repeat(300)), &wide), Err(Abort::Bytes));
}

#[test]
fn backtracking_is_bounded() {
    let runaway = format!(r#"regexp("^(a|aa)+\1$", "{}!")"#, "a".repeat(60));
    assert_eq!(evaluate(&runaway, "").unwrap(), "error");
    let repeated = format!(r#"S = "{}!""#, "a".repeat(60))
        + "\n"
        + &ladder(r#"isError(regexp("^(a|aa)+\1$", S))"#, "@ + @", 40);
    assert_eq!(evaluate("A40", &repeated), Err(Abort::Steps));
    assert_eq!(evaluate(&format!(r#"regexp("^(a+)+$", "{}!")"#, "a".repeat(10_000)), "").unwrap(), "false");
    assert_eq!(evaluate(r#"regexp("(a(?0)*b(?0)*c)", "abc")"#, "").unwrap(), "error");
    assert_eq!(evaluate(r#"regexp("((a{1000}){1000}){1000}", "a")"#, "").unwrap(), "error");
}

#[test]
fn a_pattern_cannot_name_a_huge_group_or_call_one_twice() {
    let matched = |pattern: &str| evaluate(&format!(r#"regexp("{pattern}", "ab")"#), "").unwrap();
    for reference in [r"(?#)*", r"\g<#>", r"\g{#}", r"\k<#>", "(?P=#)", "(?(#)b|c)", r"(?(?=\g<#>)b|c)"] {
        assert_eq!(
            matched(&format!("(a){}", reference.replace('#', "5557812345674"))),
            "error",
            "{reference}"
        );
    }
    assert_eq!(matched(r"(a\g<0>*b\g<0>*c)"), "error");
    for pattern in ["^(a)?(?(1)b|c)$", "^(?<n>a)?(?('n')b|c)$", "^(?<n>a)?(?(n)b|c)$", r"^(a|b)\g<1>$"] {
        assert_eq!(matched(pattern), "true", "{pattern}");
    }
}

#[test]
fn a_20_mb_string_works() {
    let text = "word, ".repeat(3_500_000) + "\\\"end";
    let record = TextRecord::new(&format!("S = \"{text}\""));
    let mut arena = Arena::default();
    for (expr, value) in [
        ("size(S)", "21000004"),
        ("size(strcat(S, S))", "42000008"),
        ("toUpper(S) == S", "true"),
        ("regexp(\"end$\", S)", "true"),
        ("regexp(\"^(?!svc_)\", S)", "true"),
        ("size(replace(\"end\", S, \"\"))", "21000001"),
        ("stringListSize(S)", "3500001"),
        ("size(split(S))", "3500001"),
        ("size(unparse(S))", "21000007"),
    ] {
        let parsed = parse(expr.as_bytes(), Syntax::Old).unwrap();
        assert_eq!(arena.eval(&parsed, &record).unwrap().to_string(), value, "{expr}");
        arena.reset();
        assert!(arena.bump().allocated_bytes() < 8 << 20);
    }
}

#[test]
fn an_abort_leaves_the_arena_usable() {
    let ad = Ad::parse_long(ladder("1", "@ + @", 62).as_bytes()).unwrap();
    let arena = Arena::default();
    assert!(arena.eval(&Expr::Attr(Name::new("A62")), &ad).is_err());
    assert!(matches!(arena.eval(&Expr::Attr(Name::new("A3")), &ad), Ok(Value::Int(8))));
}
