//! Seeded property tests: each shortcut equals the plain path, and no input panics.

mod common;

use classad::{Ad, Arena, Expr, Name, Syntax, Value, function_names, name_key, parse, write_real};
use common::{TextRecord, reference_ads, shown};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const OPERATORS: &str = "|| && | ^ & == != =?= =!= is isnt < <= > >= << >> >>> + - * / %";
const NAMES: &str =
    "Owner A B Missing Tags Sizes Gpus Nest Refs RequestMemory Loop Ping MY TARGET parent .A 'a-b'";
const LITERALS: &str = r#"true false undefined error 0 1 -1 2 64 1709250000 9223372036854775807 -9223372036854775808
    0.0 -0.0 2.5 -1e300 1e300 "" "a" "A,b" "12" "<" "i" "^(a|b)+$" "(?!a)\1" "%c%255Y" "'" "é" "a\"b" "a\b"
    real("nan") real("-inf") relTime(-75) absTime(86400,3600)"#;

fn word(words: &'static str) -> impl Strategy<Value = String> + Clone {
    select(words.split_whitespace().collect::<Vec<_>>()).prop_map(String::from)
}

/// The old-syntax text of an expression whose value does not depend on the clock or on chance.
fn source() -> impl Strategy<Value = String> {
    let functions: Vec<_> = function_names()
        .filter(|name| !["random", "time", "currentTime", "dayTime"].contains(name))
        .collect();
    prop_oneof![2 => word(LITERALS), 1 => word(NAMES)].prop_recursive(4, 24, 3, move |inner| {
        let pair = || (inner.clone(), inner.clone());
        let call = (select(functions.clone()), vec(inner.clone(), 1..4));
        let call = call.prop_filter("a time literal must be valid", |(name, args)| {
            !matches!((*name, &args[..]), ("absTime" | "relTime", [text]) if text.starts_with('"'))
        });
        prop_oneof![
            6 => call.prop_map(|(name, args)| format!("{name}({})", args.join(", "))),
            4 => (pair(), word(OPERATORS)).prop_map(|((a, b), op)| format!("{a} {op} {b}")),
            1 => (word("+ - ! ~"), inner.clone()).prop_map(|(op, a)| format!("{op}({a})")),
            1 => (inner.clone(), pair()).prop_map(|(c, (a, b))| format!("{c} ? {a} : {b}")),
            1 => pair().prop_map(|(a, b)| format!("{a} ?: ({b})")),
            1 => pair().prop_map(|(a, b)| format!("({a})[{b}]")),
            1 => (inner.clone(), word("a Mem Owner")).prop_map(|(a, name)| format!("({a}).{name}")),
            1 => vec(inner.clone(), 0..3).prop_map(|items| format!("{{{}}}", items.join(", "))),
            1 => pair().prop_map(|(a, b)| format!("[long = {a}; a = {b}]")),
        ]
    })
}

fn parsed(text: &str) -> Expr {
    parse(text.as_bytes(), Syntax::Old).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn printed(expr: &Expr, syntax: Syntax) -> Vec<u8> {
    let mut text = Vec::new();
    expr.write(syntax, &mut text);
    text
}

/// `%.16G` and HTCondor's `.0`, by way of the standard library's exact formatting.
fn slow_real(value: f64) -> String {
    let trim = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    let scientific = format!("{value:.15e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap();
    match exponent.parse::<i32>().unwrap() {
        exponent @ -4..15 => {
            let fixed = trim(&format!("{value:.*}", (15 - exponent) as usize));
            if fixed.contains('.') { fixed } else { fixed + ".0" }
        }
        15 => format!("{value:.0}.0"),
        exponent => format!("{}E{exponent:+03}", trim(mantissa)),
    }
}

thread_local! {
    static ADS: Vec<(Ad, TextRecord)> =
        reference_ads().iter().map(|ad| (Ad::parse_long(ad.as_bytes()).unwrap(), TextRecord::new(ad))).collect();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn printing_then_parsing_gives_the_expression_back(text in source()) {
        let expr = parsed(&text);
        for syntax in [Syntax::Old, Syntax::New] {
            prop_assert_eq!(&parse(&printed(&expr, syntax), syntax)?, &expr);
        }
    }

    #[test]
    fn any_string_or_name_survives_new_syntax(bytes in vec(1..=u8::MAX, 1..12)) {
        for expr in [Expr::constant(Value::Str(&bytes)), Expr::Attr(Name::new(&bytes))] {
            prop_assert_eq!(&parse(&printed(&expr, Syntax::New), Syntax::New)?, &expr);
        }
    }

    #[test]
    fn any_string_on_a_line_survives_old_syntax(text in r#"[a\\" ]{0,8}"#) {
        let expr = Expr::constant(Value::Str(text.as_bytes()));
        prop_assert_eq!(&parse(&printed(&expr, Syntax::Old), Syntax::Old)?, &expr);
    }

    #[test]
    fn optimizing_and_lazy_decoding_change_no_value(text in source()) {
        let (written, arena) = (parsed(&text), Arena::default());
        let optimized = written.optimized();
        ADS.with(|ads| {
            for (owned, record) in ads {
                prop_assert_eq!(shown(arena.eval(&optimized, record)), shown(arena.eval(&written, owned)));
            }
            Ok(())
        })?;
    }

    #[test]
    fn a_pure_expression_reads_only_its_references(text in source()) {
        let (expr, arena) = (parsed(&text), Arena::default());
        let literals = Ad::parse_long(b"Owner = \"a\"\nA = 7\nB = 2.5\nMem = 1\nTags = {1, \"a\"}\nNest = [b = 1]")?;
        let references = expr.references();
        let kept = literals.iter().filter(|(name, _)| references.contains(name));
        let kept: Ad = kept.map(|(name, expr)| (name.clone(), expr.clone())).collect();
        if expr.is_pure() {
            prop_assert_eq!(shown(arena.eval_plain(&expr, &kept)), shown(arena.eval_plain(&expr, &literals)));
        }
    }

    #[test]
    fn the_shortcut_for_nested_ads_equals_the_parser(
        members in vec(r#"(a|A|b|c_1|d|true|1|) ?= (1|01|2\.50|-1|1e3|true|undefined|b|""|"x; y]"|"\\"|"a\\""|1 |)"#, 0..4),
        separator in "; ?|;;|",
        last in ";? ?",
    ) {
        let text = format!("b = 7\nNest = [ {}{last}]", members.join(&separator));
        let (arena, record) = (Arena::default(), TextRecord::new(&text));
        for question in ["Nest", "Nest.a", "Nest.b", "size(Nest)", "unparse(Nest)", "string(Nest)"] {
            let question = parsed(question);
            match Ad::parse_long(text.as_bytes()) {
                Ok(ad) => prop_assert_eq!(shown(arena.eval_plain(&question, &record)), shown(arena.eval_plain(&question, &ad))),
                Err(_) => prop_assert_eq!(shown(arena.eval_plain(&parsed("Nest"), &record)), "error"),
            }
        }
    }

    #[test]
    fn the_literal_shortcut_equals_the_parser(
        text in r#"-?[0-9]{1,20}(\.[0-9]{1,9})?|[0-9]{1,8}\.[0-9]{0,9}|[-+.eE019]{1,6}|"[a\\" 1n]{0,20}"|(?i:true|false|error|undefined|is)"#,
        syntax in select(vec![Syntax::Old, Syntax::New]),
    ) {
        let arena = Arena::default();
        let slow = parse(text.as_bytes(), syntax).ok();
        match arena.literal(text.as_bytes(), syntax) {
            Some(value) => prop_assert_eq!(Some(Expr::constant(value)), slow),
            // Adjacent strings are one literal to the parser alone.
            None => prop_assert!(text.starts_with('"') || !matches!(slow, Some(Expr::Literal(_)))),
        }
    }

    #[test]
    fn reals_print_as_in_c(
        value in prop_oneof![
            proptest::num::f64::NORMAL,
            (1..u64::MAX, -24..0).prop_map(|(digits, power)| digits as f64 * 10_f64.powi(power)),
            (1..1_000_000_000, 0..12).prop_map(|(digits, places)| f64::from(digits) / 10_f64.powi(places)),
            (1..1_u64 << 53, 0..12).prop_map(|(bits, places)| bits as f64 / f64::from(1 << places)),
        ],
    ) {
        let mut text = Vec::new();
        write_real(value, Syntax::Old, &mut text);
        prop_assert_eq!(String::from_utf8(text)?, slow_real(value));
    }

    #[test]
    fn names_ignore_case_and_nothing_else(a in "[a-zA-Z_0-9]{0,20}", b in "[a-zA-Z_0-9]{0,20}") {
        prop_assert_eq!(Name::new(&a).key(), name_key(a.to_uppercase().as_bytes()));
        prop_assert!(Name::new(&a).matches(a.to_lowercase().as_bytes()));
        prop_assert_eq!(Name::new(&a).key() == Name::new(&b).key(), a.eq_ignore_ascii_case(&b));
    }

    #[test]
    fn damaged_text_parses_or_points_at_a_place(text in source(), at: prop::sample::Index, byte: u8, cut: bool) {
        let mut text = text.into_bytes();
        let at = at.index(text.len());
        if cut { text.truncate(at) } else { text[at] = byte }
        for syntax in [Syntax::Old, Syntax::New] {
            match parse(&text, syntax) {
                Ok(expr) => drop(shown(Arena::default().eval_plain(&expr.optimized(), &Ad::default()))),
                Err(error) => prop_assert!(error.offset <= text.len()),
            }
        }
    }

    #[test]
    fn any_pattern_gives_a_string_or_an_error(
        pattern in r"(\(\*UTF\))?([()\[\]{}|*+?^$.:<>=!,&'aé012PR-]|\(\?|\\[A-Za-z0-9]){0,8}",
        subject in "[aé1\n]{0,5}",
    ) {
        let args = [&pattern, &subject, r"<\0>"].map(|text| Expr::constant(Value::Str(text.as_bytes())));
        let (call, arena, ad) = (Expr::call(Name::new("replaceAll"), args.into()), Arena::default(), Ad::default());
        prop_assert!(matches!(arena.eval(&call, &ad), Ok(Value::Str(_) | Value::Error)));
    }
}
