use base::simd::Scalar;
use classad::{Arena, Attributes};
use jiff::tz::TimeZone;
use proptest::prelude::*;
use testing::Found;

use super::row::Row;
use super::split::{Cells, Listed, Masks};
use super::*;
use crate::FORMATS;

const HEAD: &str = "# Version: 8.1.9\n# \n# DO NOT MODIFY THIS FILE MANUALLY!\n# \n";
const SECONDS: &str = "1700000000:1700000010:1700000070";
const MILLISECONDS: &str = "1700000000000:1700000010250:1700000070000";
const STANDARD: &str = ":0:0";
const UNIVA: &str = ":0:0:NONE:NONE:4829184:4000000:login1:/home/wren:qsub run.sh:60.125:17";
const JSON: &str = r#"{"job_number":7,"task_number":0,"start_time":1700000010250000,"end_time":1700000070000000,"owner":"wren","qname":"all.q","job_name":"a \"b\"\u00e9","submit_cmd_line":"qsub x","category":"-","exit_status":0,"usage":{"rusage":{"ru_wallclock":60,"ru_maxrss":4716},"eusage":{"cpu":1.5e-7,"ioops":12.0},"gpu":{"cpu":9,"power":3}}}"#;

fn line(job: usize, times: &str, category: &str, tail: &str) -> String {
    format!(
        "all.q:node1:staff:wren:render:{job}:sge:-5:{times}:0:0:60:30.25:0:4716.000000:0:0:0:0:381:0:0:8.000000:\
         0:0:0:0:4:3:film:art:NONE:1:0:30.500000:0.000213:0.000000:{category}:0.125000:NONE:2097152.000000{tail}\n"
    )
}

fn row(job: usize) -> String {
    line(job, SECONDS, "-l h_vmem=2G", STANDARD)
}

fn read(text: impl AsRef<[u8]>) -> Found {
    testing::read(&FORMATS, text.as_ref(), &Hints::default())
}

fn read_as_accounting(text: &[u8]) -> Found {
    testing::read(&FORMATS, text, &Hints { kind: Some(super::ACCOUNTING), ..Hints::default() })
}

fn jobs(found: &Found) -> String {
    found.column("job_number").join(" ")
}

#[test]
fn a_header_appended_to_a_row_without_its_newline_is_not_part_of_it() {
    let univa = line(1, MILLISECONDS, "NONE", UNIVA);
    assert_eq!(read([univa.trim_end(), HEAD, &row(2)].concat()), read(univa + &row(2)));
}

#[test]
fn a_torn_reporting_row_that_has_the_shape_of_a_plain_one_is_damage() {
    let torn = row(2).replace("all.q:node1", "1700000000:job_log");
    let found = read([row(1), torn, row(3)].concat());
    assert_eq!((jobs(&found), found.damaged.len()), ("1 3".to_owned(), 1));
}

#[test]
fn a_row_followed_by_part_of_another_is_not_taken_for_a_long_dialect() {
    let second = row(9);
    let fragment: Vec<_> = second.split(':').skip(4).take(29).collect();
    let joined = format!("{}:{}\n", row(2).trim_end(), fragment.join(":"));
    let found = read([row(1), joined, row(3)].concat());
    assert_eq!((jobs(&found), found.damaged.len()), ("1 3".to_owned(), 1));
}

#[test]
fn a_command_that_quotes_the_header_keeps_the_fields_after_it() {
    let univa = line(1, MILLISECONDS, "NONE", &UNIVA.replace("run.sh", "# Version"));
    assert_eq!(read(univa.replace(":60.125", ": 60.125") + &row(2)).column("ioops")[0], "17");
}

#[test]
fn each_field_has_one_type_in_every_dialect() {
    let found = read(
        [
            line(1, SECONDS, "NONE", ""),
            row(2),
            line(3, MILLISECONDS, "NONE", UNIVA),
            line(4, "0:0:0", "NONE", ":0:0:jc"),
        ]
        .concat()
            + JSON,
    );
    assert_eq!(jobs(&found), "1 2 3 4 7");
    assert_eq!(
        found.column("start_time"),
        ["1700000010", "1700000010", "1700000010.25", "undefined", "1700000010.25"]
    );
    assert_eq!(
        found.column("end_time"),
        ["1700000070", "1700000070", "1700000070", "undefined", "1700000070"]
    );
    assert_eq!(found.column("ru_wallclock"), ["60.0"; 5]);
    assert_eq!(found.column("ru_maxrss"), ["4716.0"; 5]);
    assert_eq!(found.column("ru_inblock")[..4], ["8"; 4]);
    assert_eq!(found.column("priority")[0], "-5");
    assert_eq!(found.column("arid"), ["undefined", "0", "0", "0", "0"]);
    assert_eq!(found.column("ioops"), ["undefined", "undefined", "17", "undefined", "12"]);
    assert_eq!(found.column("job_class")[3], "\"jc\"");
}

#[test]
fn json_rows_are_flat_and_have_the_usual_defaults() {
    let found = read(format!("{JSON}\n{}\n", JSON.replace("eusage", "usage")));
    for name in ["project", "granted_pe", "pe_taskid", "category"] {
        assert_eq!(found.column(name), ["\"NONE\""; 2], "{name}");
    }
    assert_eq!(found.column("job_name")[0], r#""a \"b\"é""#);
    assert_eq!(found.column("submit_cmd_line")[0], "\"qsub x\"");
    assert_eq!(found.column("power"), ["3.0"; 2]);
    assert!(found.column("cpu").iter().all(|cpu| cpu.parse() == Ok(1.5e-7)));
}

#[test]
fn a_standard_value_counts_before_a_sites_in_any_order() {
    let (sites, standard) = (r#""a":{"cpu":9.5,"rss":9.5,"gpu":1.5}"#, r#""eusage":{"cpu":2.5,"rss":3.5}"#);
    for groups in [[sites, standard], [standard, sites]] {
        let found =
            read(format!("{{\"job_number\":1,\"qname\":\"q\",\"usage\":{{{}}}}}\n", groups.join(",")));
        assert_eq!(["cpu", "rss", "gpu"].map(|name| found.column(name)[0]), ["2.5", "3.5", "1.5"]);
    }
}

#[test]
fn colons_in_the_category_shift_nothing() {
    for tail in ["", STANDARD, ":0:0:NONE", UNIVA] {
        for category in
            ["-l tag=a:b", "-l cpu=24:00:00", "-l t=:5:", "-l t=1:2:3:4:5:6 -pe a 2", "-l t=a:1:b:2:3:4", ""]
        {
            let found = read(line(1, SECONDS, category, tail));
            assert_eq!(found.column("category"), [format!("\"{category}\"")], "{tail}");
            assert_eq!((found.column("iow"), found.column("maxvmem")), (vec!["0.125"], vec!["2097152.0"]));
        }
    }
}

#[test]
fn univa_escapes_become_colons() {
    let text = line(1, MILLISECONDS, "NONE", ":0:0:NONE:NONE:0:0:login1:/Haÿ/a~b:qsub -l h_rt=1~00ÿ00");
    let found = read(text.bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect::<Vec<_>>());
    assert_eq!(found.column("cwd"), ["\"/Haÿ/a:b\""]);
    assert_eq!(found.column("submit_cmd"), ["\"qsub -l h_rt=1:00:00\""]);
}

#[test]
fn fields_past_the_known_ones_are_kept_as_text() {
    let found =
        read(line(1, MILLISECONDS, "NONE", &format!("{UNIVA}{}:hosts:new:newer", ":x:1".repeat(9) + ":x")));
    assert_eq!(
        (found.column("exec_host_list"), found.column("extra")),
        (vec!["\"hosts\""], vec!["\"new:newer\""])
    );
}

#[test]
fn very_long_rows_are_read() {
    let category = format!("-q {}", "queue,".repeat(5000));
    assert_eq!(read(line(1, SECONDS, &category, STANDARD)).column("category")[0].len(), category.len() + 2);
}

#[test]
fn failed_readings_are_undefined() {
    let found = read(row(1).replace("30.500000:0.000213", "1e+03:-nan"));
    assert_eq!((found.column("cpu"), found.column("mem")), (vec!["1000.0"], vec!["undefined"]));
}

#[test]
fn reporting_files_give_their_acct_rows() {
    let interim = row(1).replace(":0:0:60:", ":0:-1:0:");
    let json = |fields: &str| format!(r#"{{"time":1700000099000000,{fields}"#);
    let found = read(format!(
        "1700000000:new_job:1700000000:1:-1:NONE:x:wren:staff::art:sge:1024\n1700000050:acct:{interim}1700000071:acct:{}{}\n{}\n",
        row(1),
        json(r#""type":"job_log","job_number":7,"qname":"all.q"}"#),
        json(&format!(r#""type":"acct",{}"#, &JSON[1..])),
    ));
    assert_eq!((jobs(&found).as_str(), found.damaged.len()), ("1 1 7", 0));
    assert_eq!(found.column("interim"), ["true", "false", "false"]);
    assert_eq!(found.column("report_time"), ["1700000050", "1700000071", "1700000099"]);
}

#[test]
fn ordinary_files_give_the_clean_answer() {
    let (one, two) = (row(1), line(2, MILLISECONDS, "NONE", UNIVA));
    let clean = format!("{HEAD}{one}{two}");
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "  \n\n\t  "),
        clean.trim_end().to_owned(),
        format!("{one}\u{feff}{HEAD}\u{feff}{two}"),
        format!("{}{HEAD}{two}", one.trim_end()),
        format!("wren@login1:~$ tail -2 accounting\n{one}{two}wren@login1:~$ "),
        format!("```\n[root@head common]# cat accounting\n{one}{two}```\n"),
    ] {
        assert_eq!(read(&text), read(&clean), "{text}");
    }
}

#[test]
fn damage_costs_one_line() {
    let (good, json) = (row(2), format!("{JSON}\n"));
    let mut lines = vec![
        "not a row\n".to_owned(),
        good.replace("render", "ren:der"),
        good.replace(":film", ""),
        good.replace("30.25", "30,25"),
        good.replace(":381:", "::"),
        good.replace(":0:0\n", ":0\n"),
        good.replace("render", "\0\0\0"),
        format!("1700000000:job_log:17000000001700000071:acct:{good}"),
        json.replace(":7,", ":\"7\","),
        format!("{}{json}", &json[..90]),
        "{}\n".to_owned(),
    ];
    for whole in [good.clone(), line(2, MILLISECONDS, "NONE", UNIVA)] {
        lines.extend(("all.q:".len()..whole.len()).map(|cut| format!("{}{good}", &whole[..cut])));
    }
    for bad in lines {
        let found = read(format!("{}{bad}{}", row(1), row(3)));
        assert_eq!((jobs(&found).as_str(), found.damaged), ("1 3", vec![row(1).len()]), "{bad}");
    }
}

#[test]
fn the_row_after_a_run_of_nuls_survives() {
    let found = read(format!("{}{}\0\0\0\0{}", row(1), &row(2)[..70], row(3)));
    assert_eq!((jobs(&found).as_str(), found.damaged), ("1 3", vec![row(1).len()]));
}

#[test]
fn a_half_written_last_row_is_withheld() {
    for whole in [row(2), line(2, SECONDS, "-ar 12", ":12:1699999999"), format!("{JSON}\n")] {
        for cut in 1..whole.len() - 1 {
            let found = read(row(1) + &whole[..cut]);
            assert_eq!(
                (jobs(&found).as_str(), found.unfinished),
                ("1", Some(row(1).len())),
                "{}",
                &whole[..cut]
            );
        }
        assert_eq!(read(row(1) + whole.trim_end()).records.len(), 2);
    }
    let older = line(2, SECONDS, "NONE", "");
    assert_eq!(jobs(&read(line(1, MILLISECONDS, "NONE", UNIVA) + older.trim_end())), "1 2");
}

#[test]
fn detection() {
    let is_found =
        |text: &str, unnamed| detect(text.as_bytes(), &Hints { unnamed, ..Hints::default() }).is_some();
    for text in [HEAD, JSON, "1700000000:queue:all.q:node1:1700000000:u\n", &format!("0:0\n{}", row(1))] {
        assert!(is_found(text, true), "{text}");
    }
    for text in [
        "",
        "# notes\n",
        "root:x:0:0:root:/root:/bin/sh\n",
        r#"{"time":1,"type":"x"}"#,
        "1700000000:step:1\n",
    ] {
        assert!(!is_found(text, false), "{text}");
    }
    let quoted = "The job's row was:\n".repeat(5) + &row(1);
    assert!(is_found(&quoted, false) && !is_found(&quoted, true));
}

fn any_row() -> impl Strategy<Value = String> {
    let times = prop::sample::select(&[SECONDS, MILLISECONDS, "0:0:0"]);
    let tail = prop::sample::select(&["", STANDARD, UNIVA]);
    (any::<u32>(), times, "-l [a-z]{1,90}(=1:[0-9]{2})?", tail)
        .prop_map(|(job, times, category, tail)| line(job as usize, times, &category, tail))
}

fn any_noise() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(prop::sample::select(b"::0019.-e x\r\0\xff{\"".as_slice()), 0..6)
}

/// The cells of a row that the masks take.
#[derive(Clone, Copy)]
struct Split<'a>(&'a [u8]);

impl Kernel for Split<'_> {
    type Output = Option<Vec<usize>>;

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let mut masks = Masks::new(bits::Detected::detect());
        masks.split(simd, bits::Portable, self.0)?;
        let arena = Arena::new(TimeZone::UTC);
        assert_eq!(Row { text: self.0, cells: &masks, report: None }.all(&arena).len(), masks.count());
        Some((0..masks.count()).map(|index| masks.end(index)).collect())
    }
}

proptest! {
    #![proptest_config(testing::seeded(2000))]

    #[test]
    fn masks_find_what_listing_finds(row in any_row(), at in 0..400usize, lost in 0..3usize, noise in any_noise()) {
        let is_plain = lost == 0 && noise.is_empty() && !row.contains("=");
        let mut text = row.into_bytes();
        let at = at.min(text.len() - 1);
        text.splice(at..(at + lost).min(text.len() - 1), noise);
        let padded = [&text[..], &[b':'; 64]].concat();
        let ends = dispatch(Split(&padded));
        prop_assert!(ends.is_some() || !is_plain);
        prop_assert_eq!(&ends, &Split(&padded).run(Scalar));
        if let Some(ends) = ends {
            let mut listed = Listed::default();
            prop_assert_eq!(listed.split(line::trim(&text)), Ok(()));
            prop_assert_eq!(ends, (0..listed.count()).map(|index| listed.end(index)).collect::<Vec<_>>());
        }
    }
}

proptest! {
    #![proptest_config(testing::seeded(300))]

    #[test]
    fn other_rows_survive_any_corruption(
        rows in prop::collection::vec(prop_oneof![any_row(), Just(format!("{JSON}\n"))], 3),
        at in 0..400usize,
        lost in 0..200usize,
        noise in any_noise(),
    ) {
        let clean = read(rows.concat()).records;
        let mut middle = rows[1].trim_end().as_bytes().to_vec();
        let at = at.min(middle.len());
        middle.splice(at..(at + lost).min(middle.len()), noise);
        let found = read_as_accounting(&[rows[0].as_bytes(), &middle, b"\n", rows[2].as_bytes()].concat());
        prop_assert_eq!((found.records.first(), found.records.last()), (clean.first(), clean.last()));
        prop_assert!(found.records.len() == 3 || found.damaged.len() == 1 || middle.trim_ascii().is_empty());
    }

    #[test]
    fn rows_between_two_cuts_survive(rows in prop::collection::vec(any_row(), 4), head in 0..200usize, tail in 1..200usize) {
        let text = rows.concat();
        let found = read_as_accounting(&text.as_bytes()[head..text.len() - tail]);
        prop_assert!(found.records.windows(2).any(|pair| *pair == read(&text).records[1..3]));
    }
}
