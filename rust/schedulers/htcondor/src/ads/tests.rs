use base::simd::{self, Kernel, Scalar};
use format::Hints;
use proptest::prelude::*;
use record::Predicate;
use testing::{Found, detect, read, read_as, read_skipping};

use super::line_table::Indexer;
use crate::FORMATS;

fn ads(text: impl AsRef<[u8]>) -> Found {
    read(&FORMATS, text.as_ref(), &Hints::default())
}

fn job(cluster: usize) -> String {
    format!(
        "Args = \"-n {cluster}\"\nClusterId = {cluster}\nMemory = (Size + 1) / 2\nProcId = 0\nSize = {}\n",
        cluster * 2
    )
}

fn history(jobs: usize) -> String {
    (1..=jobs)
        .map(|cluster| format!("{}*** Offset = 0 ClusterId = {cluster} ProcId = 0\n", job(cluster)))
        .collect()
}

#[test]
fn attributes_are_evaluated_and_the_last_definition_wins() {
    let found = ads("a = 1\nB = A + 1\nA = 5\n***\n");
    assert_eq!(found.records, [[("a".to_owned(), "5".to_owned()), ("B".to_owned(), "6".to_owned())]]);
}

#[test]
fn saved_and_pasted_copies_read_like_the_clean_one() {
    let clean = history(3);
    for copy in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\n\n"),
        clean.replace('\n', "  \n    "),
        clean.replace(" = ", "="),
        clean
            .replace("Args = \"-n ", "Args\u{a0}=\u{a0}\"-n\u{a0}")
            .replace("Size = ", "\u{a0}\u{a0}Size = "),
        clean.replace(" / ", " /\n      "),
        clean.replace(") / ", ")\n/ "),
        clean.replace("Args", "\u{feff}Args"),
        clean.trim_end().to_owned(),
        format!("[me@ap1 ~]$ cat history\n-- Schedd: ap1 : <192.0.2.1:9618>\n{clean}me@ap1:~$ "),
    ] {
        assert_eq!(ads(&copy), ads(&clean), "{copy}");
    }
}

#[test]
fn a_nested_ad_may_span_lines() {
    let found =
        ads("ClusterId = 1\nStats = [\nFiles = 2;\nBytes = 3\n]\nTotal = Stats.Files + Stats.Bytes\n");
    assert_eq!(found.column("Total"), ["5"]);
}

#[test]
fn joined_files_keep_their_ads_apart() {
    let shorter = job(2).replace("Args = \"-n 2\"\n", "");
    for text in [job(1) + &job(2), job(1) + &shorter, format!("{}\n{}***\n", job(1), job(2))] {
        let found = ads(&text);
        assert_eq!((found.column("ClusterId"), found.damaged.len()), (vec!["1", "2"], 0), "{text}");
    }
}

#[test]
fn an_ad_without_its_banner_is_withheld() {
    let found = ads(history(2) + "Args = \"-n");
    assert_eq!((found.records.len(), found.unfinished), (2, Some(history(2).len())));
}

#[test]
fn a_crash_costs_only_the_ad_being_written() {
    let whole = format!("{}*** ClusterId = 9\n", job(9));
    for torn in [
        "Args = \"-n 7\"\nClusterId = 7\nMemory = (Si",
        "Args = \"-n 7\"\nClusterId = 7\n",
        "Args = \"-n 9\"\nClusterId = 9\nMemory = (Size + 1) / 2\nPro",
        "Args = \"-n 9\"\nClusterId = 9\nMemory = 1\n",
        "Args = \"-n 9\"\nClusterId = 9\nMemory = (Size + 1) / 2\nOwner = \"an",
        "\0\0\0",
        "Args = \"\"\nClu\0\0",
    ] {
        let found = ads(history(1) + torn + &whole);
        assert_eq!((found.column("ClusterId"), found.damaged.len()), (vec!["1", "9"], 1), "{torn}");
        assert_eq!(found.records[1], ads(&whole).records[0]);
    }
}

#[test]
fn nul_bytes_are_damage_though_the_line_looks_whole() {
    let found = ads(history(3).replace("2\nMemory = (Size + 1) / ", &format!("2{}", "\0".repeat(20))));
    assert_eq!((found.column("ClusterId"), found.damaged.len()), (vec!["1", "3"], 1));
}

#[test]
fn a_job_overrides_the_attributes_of_its_cluster() {
    let found =
        ads("Args = 1\nClusterId = 1\nCmd = 1\nProcId = -1\nClusterId = 1\nCmd = 2\nProcId = 0\n***\n");
    assert_eq!((found.column("Cmd"), found.damaged.len()), (vec!["2"], 0));
}

#[test]
fn the_rest_of_an_ad_that_tail_cut_is_not_a_job() {
    let found = ads(format!("Size = 2\n*** Offset = 512 ClusterId = 5 ProcId = 0\n{}", history(1)));
    assert_eq!((found.column("ClusterId"), &found.damaged[..]), (vec!["1"], &[0][..]));
}

#[test]
fn submit_files_and_program_output_are_not_ads() {
    assert!(detect(&FORMATS, b"executable = run.sh\nrequest_cpus = 1\nqueue\n", &Hints::default()).is_none());
    assert!(detect(&FORMATS, b"x = 1\ny = 2\n", &Hints { unnamed: true, ..Hints::default() }).is_none());
}

#[test]
fn the_prefilter_goes_by_the_ad_and_not_its_banner() {
    let text = history(3).replace("= 0 ClusterId = 2", "= 0 ClusterId = 7");
    let format = detect(&FORMATS, text.as_bytes(), &Hints::default()).unwrap();
    let predicate = Predicate::ignoring_damage(
        &classad::parse(b"ClusterId == 2 && ProcId == 0", classad::Syntax::Old).unwrap(),
    );
    assert_eq!(read_skipping(&*format, text.as_bytes(), &predicate).column("ClusterId"), ["2"]);
}

const PREFILTERED_LINE: &str =
    r"( ?(Size|SIZE|Sizes|N)( = | = |=)(1|2|N|2 -\n1|2\n - 1|2\n- 1)|\*\*\*|\*\*\*|)\r?\n";

proptest! {
    #![proptest_config(testing::seeded(300))]

    #[test]
    fn damage_inside_one_ad_spares_the_others(at in 0..job(3).len(), len in 0..40usize, junk in "[^*]{0,6}") {
        let (clean, start) = (history(5), history(2).len());
        let end = (at + len).min(job(3).len() - 1).max(at);
        let found = ads([&clean[..start + at], &junk, &clean[start + end..]].concat());
        for (_, record) in ads(&clean).records.iter().enumerate().filter(|(number, _)| *number != 2) {
            prop_assert!(found.records.contains(record), "{record:?} is lost");
        }
    }

    #[test]
    fn the_prefilter_loses_no_ad_that_matches(lines in prop::collection::vec(PREFILTERED_LINE, 0..40)) {
        let text = format!("ProcId = 0\n***\n{}", lines.concat());
        let format = detect(&FORMATS, text.as_bytes(), &Hints { kind: Some(super::ADS), ..Hints::default() }).unwrap();
        let wanted = |found: Found| {
            let is_wanted = |(name, value): &(String, String)| name.eq_ignore_ascii_case("Size") && value == "1";
            found.records.into_iter().filter(|record| record.iter().any(is_wanted)).collect::<Vec<_>>()
        };
        let unfiltered = wanted(read_as(&*format, text.as_bytes()));
        let predicate = Predicate::ignoring_damage(&classad::parse(b"Size == 1", classad::Syntax::Old).unwrap());
        prop_assert_eq!(wanted(read_skipping(&*format, text.as_bytes(), &predicate)), unfiltered);
    }

    #[test]
    fn the_vector_index_equals_the_scalar_one(text in "([A-Za-z_]{0,70} ?= ?[ -~]{0,9}\r?\n|[^a]{0,3}){0,12}") {
        let indexer = Indexer { text: text.as_bytes(), start: 0 };
        prop_assert_eq!(simd::dispatch(indexer), indexer.run(Scalar));
    }
}
