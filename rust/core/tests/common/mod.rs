//! Queries over bytes in memory, as a user of the crate would make them.

use classad::Name;
use fastlog_core::Result;
use fastlog_core::input::Location;
use fastlog_core::output::{self, ByteStream, TextFormat};
use fastlog_core::query::{Column, Plan, Query, Step, parse};

pub fn plan(input: &[u8], steps: Vec<Step>) -> Plan {
    Plan { steps, ..Plan::new(fastlog_core::registry(), vec![Location::Bytes(input.into())]) }
}

pub fn select(names: &[&str]) -> Step {
    let column = |name: &&str| Column { name: Name::new(name), expr: parse(name.as_bytes()).unwrap() };
    Step::Select(names.iter().map(column).collect())
}

pub fn joined(mut blocks: Box<dyn ByteStream>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(block) = blocks.next(&mut || Ok(()))? {
        bytes.extend(block);
    }
    Ok(bytes)
}

pub fn text(plan: &Plan, format: TextFormat) -> Result<String> {
    let bytes = joined(output::write(&Query::new(plan)?, format, false, &mut || Ok(()))?)?;
    Ok(String::from_utf8(bytes).unwrap())
}

/// Ads with a number, a real, text, an expression, and an attribute that most of them lack.
pub fn ads(count: usize) -> Vec<u8> {
    let ad = |n: usize| {
        let rare = if n % 7 == 3 { "Rare = true\n" } else { "" };
        format!("Id = {n}\nLoad = {n}.5\nOwner = \"é{}\"\nNext = Id + 1\n{rare}***\n", n % 5)
    };
    (0..count).map(ad).collect::<String>().into()
}
