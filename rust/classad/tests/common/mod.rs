//! Shared by the integration tests, each of which uses only part of it.
#![allow(dead_code)]

use classad::{Abort, Ad, Arena, Attribute, Attributes, Field, Name, Syntax, Value, parse};

pub fn data(name: &str) -> String {
    let path = format!("{}/../../tests/data/classad/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

/// The text of each ad that the reference tables were evaluated in.
pub fn reference_ads() -> Vec<String> {
    let mut ads = vec![String::new()];
    for line in data("ads.history").split_inclusive('\n') {
        if line.starts_with("***") {
            ads.push(String::new());
        } else {
            ads.last_mut().unwrap().push_str(line);
        }
    }
    ads.pop();
    ads
}

/// A record that hands out undecoded text, as the file readers do.
pub struct TextRecord(Vec<(Name, String)>);

impl TextRecord {
    pub fn new(text: &str) -> TextRecord {
        let mut fields: Vec<(Name, String)> = Vec::new();
        for (name, text) in text.lines().filter_map(|line| line.split_once(" = ")) {
            match fields.iter_mut().find(|(known, _)| known.matches(name.as_bytes())) {
                Some((_, old)) => *old = text.to_owned(),
                None => fields.push((Name::new(name), text.to_owned())),
            }
        }
        TextRecord(fields)
    }
}

impl Attributes for TextRecord {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        let (_, text) = self.0.iter().find(|(known, _)| known == name)?;
        Some(Field::Text(text.as_bytes(), Syntax::Old))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let fields =
            self.0.iter().map(|(name, text)| (name.as_bytes(), Field::Text(text.as_bytes(), Syntax::Old)));
        arena.bump().alloc_slice_fill_iter(fields)
    }
}

/// An outcome as `-af:V` prints it: an abort is empty.
pub fn shown(outcome: Result<Value<'_>, Abort>) -> String {
    outcome.map_or(String::new(), |value| value.to_string())
}

/// The deeply evaluated value of `expr` in the ad written as `ad`.
pub fn evaluate_in(arena: &Arena, expr: &str, ad: &str) -> Result<String, Abort> {
    let ad = Ad::parse_long(ad.as_bytes()).unwrap();
    let expr = parse(expr.as_bytes(), Syntax::Old).unwrap().optimized();
    arena.eval_plain(&expr, &ad).map(|value| value.to_string())
}

pub fn evaluate(expr: &str, ad: &str) -> Result<String, Abort> {
    evaluate_in(&Arena::default(), expr, ad)
}

/// Runs `test` with the 8 MiB stack of a main thread, where the test harness gives only 2.
pub fn on_main_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(8 << 20).spawn(test).unwrap().join().unwrap();
}
