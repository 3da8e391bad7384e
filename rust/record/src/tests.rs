//! Compares evaluation over a batch, and skipping, with evaluating each record.

use classad::{Ad, Arena, BinaryOp, Expr, Name, Syntax, Value};
use jiff::tz::TimeZone;
use proptest::prelude::*;

use super::*;

const FIELDS: [&str; 3] = ["a", "b", "c"];

fn parse(text: &str) -> Expr {
    classad::parse(text.as_bytes(), Syntax::New).unwrap()
}

/// The expression with `/` as it is in a query, where integers are not rounded.
fn with_true_division(expr: &Expr) -> Expr {
    let mut expr = expr.map_children(&mut with_true_division);
    if let Expr::Binary(_, rest) = &mut expr {
        rest.iter_mut().filter(|(op, _)| *op == BinaryOp::Div).for_each(|(op, _)| *op = BinaryOp::TrueDiv);
    }
    expr
}

/// Ads that give the fields in `as_columns` as columns, of the narrowest kind, where they are literals.
struct Ads {
    ads: Vec<Ad>,
    as_columns: Vec<Name>,
    visits: std::cell::Cell<usize>,
}

impl Ads {
    fn new(ads: &[String], as_columns: &[&str]) -> Ads {
        let ads = ads.iter().map(|ad| Ad::parse_long(ad.as_bytes()).unwrap()).collect();
        Ads { ads, as_columns: as_columns.iter().map(Name::new).collect(), visits: 0.into() }
    }

    /// Each column's values as text, and the rows that passed a limit.
    fn evaluate(&self, exprs: &[Expr], selection: Selection<'_>) -> (Vec<Vec<String>>, Vec<u64>) {
        let (scratch, origin) = (Scratch::new(&TimeZone::UTC), Origin::default());
        let extent = Extent { origin: &origin, start: Position::default(), text: &[] };
        let (rows, expressions) = (Rows::new(self, selection, extent, &scratch), Expressions::new(exprs));
        let shown = |column: &Column<'_>| (0..rows.len()).map(|at| format!("{:?}", column.get(at))).collect();
        let columns = expressions.evaluate(&rows).iter().map(shown).collect();
        (columns, scratch.past_limit.take().into_iter().map(|(offset, _)| offset).collect())
    }
}

impl Batch for Ads {
    fn len(&self) -> usize {
        self.ads.len()
    }

    fn records(&self, rows: Selection<'_>, each: EachRecord<'_>) {
        self.visits.update(|visits| visits + 1);
        rows.iter().for_each(|row| each(row, &self.ads[row]));
    }

    fn column<'a>(&'a self, name: &Name, rows: Selection<'_>, arena: &'a Arena) -> Option<Column<'a>> {
        let value = |row: usize| self.ads[row].expr(name).map_or(Some(Value::Undefined), Expr::as_literal);
        let values: Vec<_> =
            rows.iter().map(value).collect::<Option<_>>().filter(|_| self.as_columns.contains(name))?;
        let bump = arena.bump();
        Some(if values.iter().all(|value| matches!(value, Value::Int(_))) {
            Column::Int(bump.alloc_slice_fill_iter(values.iter().map(|value| value.as_i64().unwrap())))
        } else if values.iter().all(|value| matches!(value, Value::Real(_))) {
            Column::Real(bump.alloc_slice_fill_iter(values.iter().map(|value| value.as_f64().unwrap())))
        } else {
            Column::Values(bump.alloc_slice_copy(&values))
        })
    }
}

const LITERAL: &str = r#"[0-3]|9223372036854775807|[0-3]\.[05]|1e308|"[aA3]"|true|false|undefined|error"#;

fn any_expression() -> impl Strategy<Value = String> {
    prop_oneof![3 => "[abc]", 2 => LITERAL, 1 => r"MY\.a|\.b|missing"].prop_recursive(4, 24, 3, |inner| {
        let operator = r"\|\||&&|\||\^|&|==|!=|=\?=|=!=|<=?|>=?|<<|>>|\+|-|\*|/|%|\?:";
        let function = "real|int|string|isUndefined|size|floor|toUpper|sum|eval|unparse";
        let two = || (inner.clone(), inner.clone());
        prop_oneof![
            4 => (two(), operator).prop_map(|((left, right), op)| format!("({left} {op} {right})")),
            2 => (two(), operator, "[abc]").prop_map(|((x, y), op, z)| format!("({x} {op} {y} {op} {z})")),
            2 => ("[-+!~]", inner.clone()).prop_map(|(op, operand)| format!("({op}{operand})")),
            2 => (inner.clone(), two()).prop_map(|(test, (yes, no))| format!("({test} ? {yes} : {no})")),
            2 => (function, inner.clone()).prop_map(|(name, argument)| format!("{name}({argument})")),
            1 => ("strcat|member|pow", two()).prop_map(|(name, (x, y))| format!("{name}({x}, {y})")),
            1 => two().prop_map(|(x, y)| format!("{{{x}, {y}}}")),
            1 => two().prop_map(|(list, index)| format!("({list})[{index}]")),
            1 => inner.clone().prop_map(|member| format!("([a = 1; m = {member}].m)")),
        ]
    })
}

/// Ads whose fields are all integers, all reals, any literals, or anything at all.
fn any_ads() -> impl Strategy<Value = Vec<String>> {
    let values = prop::sample::select(
        &["[0-3]", r"[0-3]\.5", LITERAL, r"|-1|[abc] \+ 1|\{1 \+ 1\}|\[m = 2\]|[12]"][..],
    );
    [values.clone(), values.clone(), values].prop_flat_map(|values| {
        let ad = values.prop_map(|values| {
            let lines = FIELDS.iter().zip(values).filter(|(_, value)| !value.is_empty());
            lines.map(|(name, value)| format!("{name} = {value}\n")).collect::<String>()
        });
        prop::collection::vec(ad, 1..7)
    })
}

/// The true bounds of some ads' fields.
struct Known<'a>([Vec<Value<'a>>; 3], bool);

impl Statistics for Known<'_> {
    fn bounds(&self, field: &Name) -> Bounds<'_> {
        let Some(at) = FIELDS.iter().position(|name| field.matches(name.as_bytes())) else {
            return Bounds::Absent;
        };
        let (values, as_range) = (&self.0[at], self.1);
        let numbers = values.iter().map(|value| value.as_f64().filter(|_| !matches!(value, Value::Bool(_))));
        match numbers.collect::<Option<Vec<_>>>() {
            _ if values.iter().all(|value| value.is_undefined()) => Bounds::Absent,
            _ if values.iter().any(|value| matches!(value, Value::List(_) | Value::Map(_))) => {
                Bounds::Unknown
            }
            Some(mut numbers) if as_range => {
                numbers.sort_by(f64::total_cmp);
                Bounds::Range(Value::Real(numbers[0]), Value::Real(numbers[numbers.len() - 1]))
            }
            _ => Bounds::OneOf(values),
        }
    }
}

proptest! {
    #![proptest_config(testing::seeded(1500))]

    #[test]
    fn columns_have_the_values_that_each_record_gives(
        texts in prop::collection::vec(prop_oneof![any_expression(), r#"[abc] (==|!=|=\?=|=!=) ([12]|"[aA]"|undefined)"#, r"-?[abc]( [-+*/] ([abc02]|0\.5|1e308)){1,2}"], 1..4),
        true_division in any::<bool>(),
        ads in any_ads(),
        as_columns in prop::sample::subsequence(&FIELDS[..], 0..=3),
        left_out in 1..8usize,
    ) {
        let (batch, arena) = (Ads::new(&ads, &as_columns), Arena::default());
        let selection = Selection::all(ads.len()).filter(&arena, |row| row != left_out);
        let exprs: Vec<_> = texts.iter().map(|text| parse(text)).collect();
        let exprs = if true_division { exprs.iter().map(with_true_division).collect() } else { exprs };
        for ((found, expr), text) in batch.evaluate(&exprs, selection).0.iter().zip(&exprs).zip(&texts) {
            let value = |row: usize| arena.eval_plain(expr, &batch.ads[row]).unwrap_or(Value::Undefined);
            let expected: Vec<_> = selection.iter().map(|row| format!("{:?}", value(row))).collect();
            prop_assert_eq!(found, &expected, "{}", text);
        }
    }

    #[test]
    fn no_record_that_matches_is_skipped(
        text in prop_oneof![any_expression(), r"(\(a \?: b\)|\(c \? a : b\)|[abc]) (==|=\?=|!=|<=?|>=?) -?[0-3]( (&&|\|\|) [0-3] [<>] [abc])?"],
        ads in any_ads(),
        as_range in any::<bool>(),
    ) {
        let (ads, condition, arena) = (Ads::new(&ads, &[]).ads, parse(&text), Arena::default());
        let fields = FIELDS.map(parse);
        let values = |field| ads.iter().map(|ad| arena.eval_plain(field, ad).unwrap()).collect();
        if !Predicate::new([&condition]).may_match(&Known(fields.each_ref().map(values), as_range), &arena) {
            prop_assert!(ads.iter().all(|ad| !arena.eval(&condition, ad).unwrap().is_true()));
        }
    }
}

#[test]
fn records_are_visited_once_for_all_fields_and_never_for_columns() {
    let ads = ["a = 1\nb = 2.5\nc = \"x\"".into(), "a = 2\nb = 0.5".into()];
    let exprs = ["-a", "real(a) / b", "toUpper(c)", "a > 1 && b < 1 ? {a, c} : time() * 0"].map(parse);
    for (as_columns, visits) in [(&FIELDS[..], 0), (&[], 2)] {
        let batch = Ads::new(&ads, as_columns);
        batch.evaluate(&exprs[..if visits == 0 { 3 } else { 4 }], Selection::all(2));
        assert_eq!(batch.visits.get(), visits);
    }
}

#[test]
fn a_limit_counts_only_where_evaluation_gets_to_it() {
    let nested = format!("{}1{}", "{".repeat(600), "}".repeat(600));
    let deep = format!("inner = {nested}\nb = {}", nested.replace('1', "inner"));
    let ads = ["a = 1\nb = 2".into(), format!("a = 0\n{deep}"), format!("a = 1\n{deep}")];
    let evaluate = move || Ads::new(&ads, &["a"]).evaluate(&[parse("a ? b : 7")], Selection::all(3));
    let (columns, past_limit) =
        std::thread::Builder::new().stack_size(64 << 20).spawn(evaluate).unwrap().join().unwrap();
    assert_eq!(columns, [["Int(2)", "Int(7)", "Undefined"]]);
    assert_eq!(past_limit, [2]);
}

#[test]
fn ranges_and_single_values_rule_records_out() {
    let known =
        Known([vec![Value::Int(3), Value::Int(5)], vec![Value::Str(b"x")], vec![Value::Undefined]], true);
    let may_match = |text| Predicate::new([&parse(text)]).may_match(&known, &Arena::default());
    for text in
        ["a > 6", "2 >= a", "b == \"y\" || c == 1", "(c ?: a) < -1", "size(b) == 2", "a == 4 && b != \"X\""]
    {
        assert!(!may_match(text), "{text}");
    }
    for text in ["a >= 5", "a == 4", "b == \"X\"", "isUndefined(c)", "b > 1", "random() > 2"] {
        assert!(may_match(text), "{text}");
    }
}

#[test]
fn nothing_is_skipped_that_may_hold_a_field_not_yet_seen() {
    let (unseen, [a, b]) = (std::sync::Arc::<UnseenFields>::default(), ["a", "b"].map(Name::new));
    *unseen.lock() = vec![a.clone(), b];
    let predicate = Predicate::new([&parse("a == 2")]).searching_for(Some(unseen.clone()));
    let may_match = || predicate.may_match(&[(&a, Some(Value::Int(1)))], &Arena::default());
    assert!(may_match());
    assert_eq!(unseen.lock().pop(), Some(Name::new("b")));
    assert!(!may_match());
}
