//! Every row of the tables that were recorded from HTCondor's tools.

mod common;

use classad::{Ad, Arena, Attributes, Syntax, function_names, parse};
use common::{TextRecord, data, on_main_stack, reference_ads, shown};
use serde_json::Value as Json;

fn rows(name: &str) -> Vec<Json> {
    data(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn text<'r>(row: &'r Json, key: &str) -> &'r str {
    row[key].as_str().unwrap()
}

fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} rows differ:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn expressions_have_the_recorded_values() {
    on_main_stack(check_values);
}

fn check_values() {
    let ads: Vec<_> = reference_ads()
        .iter()
        .map(|ad| (Ad::parse_long(ad.as_bytes()).unwrap(), TextRecord::new(ad)))
        .collect();
    let arena = Arena::default();
    let mut failures = Vec::new();
    for row in rows("expressions.jsonl").iter().filter(|row| row.get("value").is_some()) {
        let source = text(row, "expr");
        let written =
            parse(source.as_bytes(), Syntax::Old).unwrap_or_else(|error| panic!("{source}: {error}"));
        let optimized = written.optimized();
        let values = row.get("value_25_14").unwrap_or(&row["value"]).as_array().unwrap();
        assert_eq!(values.len(), ads.len());
        for ((owned, record), expected) in ads.iter().zip(values) {
            let paths: [(_, &dyn Attributes); 2] = [(&written, owned), (&optimized, record)];
            let results = paths.map(|(expr, ad)| shown(arena.eval(expr, ad)));
            if results.iter().any(|result| result != expected) {
                failures.push(format!("{source}: {results:?}, not {expected}"));
            }
        }
    }
    assert_none(&failures);
}

#[test]
fn expressions_parse_and_print_as_recorded() {
    let arena = Arena::default();
    let mut failures = Vec::new();
    for row in rows("expressions.jsonl") {
        let source = text(&row, "expr");
        let printed = arena.parse(source.as_bytes(), Syntax::Old).ok().map(ToString::to_string);
        if printed.as_deref() != row["unparsed"].as_str() {
            failures.push(format!("{source}: {printed:?}, not {}", row["unparsed"]));
        }
    }
    assert_none(&failures);
}

#[test]
fn matches_are_as_recorded() {
    let arena = Arena::default();
    let [requirements, rank] =
        ["Requirements", "Rank"].map(|name| parse(name.as_bytes(), Syntax::Old).unwrap());
    let mut failures = Vec::new();
    for row in rows("match.jsonl") {
        let [job, slot] = ["job", "slot"].map(|side| TextRecord::new(text(&row, side)));
        if row["match"] != arena.matches(&job, &slot) || row["match"] != arena.matches(&slot, &job) {
            failures.push(format!("{}: match is not {}", row["id"], row["match"]));
        }
        for (key, expr, my, target) in [
            ("job_requirements", &requirements, &job, &slot),
            ("slot_requirements", &requirements, &slot, &job),
            ("job_rank", &rank, &job, &slot),
            ("slot_rank", &rank, &slot, &job),
        ] {
            // The table has the ad's own attribute, never the other side's.
            let defined = my.get(expr.as_attr().unwrap(), &arena).is_some();
            let value =
                if defined { shown(arena.eval_against(expr, my, target)) } else { "undefined".to_owned() };
            // The table shows a cycle as the older library's abort; in the newer one it is undefined.
            let expected =
                if row["topic"] == "cycle" && row[key] == "" { "undefined" } else { text(&row, key) };
            if value != expected {
                failures.push(format!("{}: {key} is {value}, not {}", row["id"], row[key]));
            }
        }
    }
    assert_none(&failures);
}

#[test]
fn the_table_calls_all_94_functions() {
    let table = data("expressions.jsonl").to_lowercase();
    let called = function_names().filter(|name| !["hour", "day", "week", "month"].contains(name));
    assert_eq!(called.filter(|name| table.contains(&format!("{}(", name.to_lowercase()))).count(), 94);
}
