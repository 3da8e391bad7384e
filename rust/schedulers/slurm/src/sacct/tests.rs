use format::{Chunk, Hints};
use proptest::prelude::*;
use testing::Found;

use super::{SACCT, detect, near_miss};
use crate::FORMATS;

const SAMPLES: [&[u8]; 4] = [
    include_bytes!("../../../../../tests/data/slurm/default.txt"),
    include_bytes!("../../../../../tests/data/slurm/trailing-bar.txt"),
    include_bytes!("../../../../../tests/data/slurm/comma.txt"),
    include_bytes!("../../../../../tests/data/slurm/duplicates.txt"),
];

fn read(text: &str) -> Found {
    testing::read(&FORMATS, text.as_bytes(), &Hints::default())
}

/// Each record's values in order, between blanks.
fn values(text: &str) -> Vec<String> {
    let found = read(text);
    assert_eq!((&found.damaged, found.unfinished), (&vec![], None));
    let joined = |record: &Vec<(String, String)>| {
        record.iter().map(|(_, value)| &value[..]).collect::<Vec<_>>().join(" ")
    };
    found.records.iter().map(joined).collect()
}

#[test]
fn durations_sizes_and_counts_are_numbers() {
    let text = "JobID|Elapsed|TotalCPU|MaxRSS|NNodes|Timelimit|ReqMem|ConsumedEnergy\n\
                1|2-03:04:05|59:58.750|1.50G|2K|UNLIMITED|2500Mc|1.25K\n";
    assert_eq!(values(text), [r#""1" 183845 3598.75 1610612736 2048 2621440000 1250 "core""#]);
}

#[test]
fn a_delimiter_goes_to_the_text_field_that_leaves_the_others_their_types() {
    let text = "JobID|JobName|User|State|Constraints|Elapsed|WorkDir\n1|a|b|wren|FAILED|x|y|00:00:01|/a|b\n";
    assert_eq!(values(text), [r#""1" "a|b" "wren" "FAILED" "x|y" 1 "/a|b""#]);
    let text = "JobID,NodeList,ReqTRES,AllocTRES\n1_[1,3],n[1,3],m2,cpu=1,mem=1K,cpu=2,mem=2K\n";
    assert_eq!(read(text).column("NodeList"), [r#""n[1,3],m2""#]);
}

#[test]
fn a_row_that_could_be_read_two_ways_is_damage() {
    let found = read("JobID|JobName|User|Comment\n1|a|b|wren|c\n2|a|wren|c\n");
    assert_eq!((found.column("JobID"), found.damaged.len()), (vec![r#""2""#], 1));
}

#[test]
fn a_name_may_hold_newlines_wherever_it_stands() {
    let names = [r#""a""#, "\"two\n\nlines\"", r#""b""#];
    for text in [
        "JobID|JobName|State\n1|a|FAILED\n2|two\n\nlines|FAILED\n3|b|FAILED\n",
        "JobName|JobID|State\na|1|FAILED\ntwo\n\nlines|2|FAILED\nb|3|FAILED\n",
        "JobID|State|JobName\n1|FAILED|a\n2|FAILED|two\n\nlines\n\n3|FAILED|b\n$ \n",
        "JobID^|^JobName^|^\n1^|^a^|^\n2^|^two\n\nlines^|^\n3^|^b^|^\n",
    ] {
        for text in [text, &text.replace('\n', "\r\n")] {
            let found = read(text);
            let found_names: Vec<_> =
                found.column("JobName").iter().map(|name| name.replace("\\n", "\n")).collect();
            assert_eq!((found_names, found.damaged), (names.map(String::from).into(), vec![]), "{text}");
        }
    }
}

#[test]
fn an_appended_dump_may_have_other_fields() {
    let text = "$ sacct -P\nJobID|User|Account\n1|wren|ocean\n$ sacct -P | head\nJobID;Account;User\n2;ocean;wren\n3;ice;tern\n";
    assert_eq!(values(text), [r#""1" "wren" "ocean""#, r#""2" "ocean" "wren""#, r#""3" "ice" "tern""#]);
    assert_eq!(read(text).column("User"), [r#""wren""#, r#""wren""#, r#""tern""#]);
}

#[test]
fn a_chunk_that_is_read_first_finds_the_header_before_it() {
    let text = b"JobID|User|Account\n1|wren|ocean\nJobID|Account|User\n2|ocean|wren\n3|ice|tern\n";
    let dump = super::Dump::new(super::Header::parse(&text[..18]).unwrap(), &text[..18], 0);
    let offset = text.len() - 11;
    let chunk =
        Chunk { text: &text[offset..], offset: offset as u64, last: true, file: &testing::Whole(text) };
    assert_eq!(dump.headers.before(&chunk).names[1].0.as_str(), "Account");
}

#[test]
fn damage_costs_only_its_own_row() {
    let (header, row) =
        ("JobID|JobName|User|State|Start|NCPUS\n", "4102|fit|wren|FAILED|2027-01-02T14:10:24|2\n");
    for bad in [
        "4101|fi\n",
        "4101|fit|wren|FAILED|2027-01-02T14:1|2\n",
        "4101|fit|wren|FAILED|2027-01-02T14:10:24|two\n",
        "4101|fit|wren|failed?|2027-01-02T14:10:24|2\n",
        "41x|fit|wren|FAILED|2027-01-02T14:10:24|2\n",
        "4101|f\0\0|wren|FAILED|2027-01-02T14:10:24|2\n",
        "4101|fit|wr4103|fit|wren|FAILED|2027-01-02T14:10:24|2\n",
        "4101_[0-4000000000]|fit|wren|PENDING|Unknown|2\n",
        "sacct: error: Problem talking to the database\n",
    ] {
        let found = read(&format!("{header}{row}{bad}{row}"));
        assert_eq!((found.records.len(), found.damaged), (2, vec![header.len() + row.len()]), "{bad}");
    }
    assert_eq!(read(&format!("{header}{row}4103|fit|wr")).unfinished, Some(header.len() + row.len()));
}

#[test]
fn other_tables_are_not_dumps() {
    for text in ["User,Group\nwren,staff\n", "Start,End,Colour\n1,2,red\n", "jobid,state\n1,done\n"] {
        assert!(detect(text.as_bytes(), &Hints::default()).is_none(), "{text}");
    }
    assert!(near_miss(b"4101|fit|COMPLETED|0:0\n").unwrap().contains("--noheader"));
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn mangled_text_reads_alike_however_it_is_cut(
        samples in prop::collection::vec((prop::sample::select(&SAMPLES[..]), 0..3000_usize), 1..3),
        edits in prop::collection::vec((0..3000_usize, 0..40_usize, prop::sample::select(&b"\0\n\n\r ||,[_.:-9\xff"[..])), 0..12),
    ) {
        let dump = |(sample, start): &(&[u8], usize)| {
            let header = sample.split_inclusive(|&byte| byte == b'\n').next().unwrap();
            [header, &sample[*start..][..900], b"\n"].concat()
        };
        let mut text: Vec<u8> = samples.iter().flat_map(dump).collect();
        for (at, removed, byte) in edits {
            let at = at % text.len();
            text.splice(at..text.len().min(at + removed % 4 * removed), [byte]);
        }
        testing::fuzz(&text, SACCT, detect);
    }

    #[test]
    fn any_lines_under_any_header_read_alike_however_they_are_cut(
        names in Just(vec!["JobID", "JobName", "State", "WorkDir", "NCPUS"]).prop_shuffle(),
        count in 2..5_usize,
        pieces in prop::collection::vec(prop::sample::select(&["|", "|", "\n", "\n", "7", "FAILED", "a", "/", " "][..]), 0..60),
    ) {
        testing::fuzz(format!("{}\n{}", names[..count].join("|"), pieces.concat()).as_bytes(), SACCT, detect);
    }
}
