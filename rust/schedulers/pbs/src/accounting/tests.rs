use format::Hints;
use proptest::prelude::*;
use testing::Found;

use super::{PBS, Splitter, detect, pairs, values};
use crate::FORMATS;

const SAMPLES: [&[u8]; 2] = [
    include_bytes!("../../../../../tests/data/pbs/pbspro.log"),
    include_bytes!("../../../../../tests/data/pbs/torque.log"),
];
const QUEUED: &str = "03/09/2026 08:00:00;Q;1.pbs;queue=workq\n";

fn read(text: &str) -> Found {
    testing::read(&FORMATS, text.as_bytes(), &Hints::default())
}

/// The pairs of a message, as `key=value` in ClassAd notation.
fn pairs(message: &str) -> Vec<String> {
    let found = read(&format!("03/09/2026 08:00:00;E;1.pbs;{message}\n"));
    assert_eq!((found.records.len(), found.damaged.len()), (1, 0));
    found.records[0][5..].iter().map(|(key, value)| format!("{key}={value}")).collect()
}

#[test]
fn a_line_has_fields_of_its_own() {
    let found = read(
        "03/09/2026 08:00:00;Q;41[7].pbs.example.org;queue=workq\n03/09/2026 08:00:09;A;42;\n\
         03/09/2026 08:01:00;L;license;floating license hour:0\n03/09/2026 08:01:01;D;43.pbs;requestor=a@b\n",
    );
    assert_eq!(found.column("timestamp"), ["1773043200", "1773043209", "1773043260", "1773043261"]);
    assert_eq!(found.column("record_code"), ["\"Q\"", "\"A\"", "\"L\"", "\"D\""]);
    assert_eq!(found.column("job_id"), ["\"41[7]\"", "\"42\"", "\"license\"", "\"43\""]);
    assert_eq!(found.column("job_number"), ["41", "42", "undefined", "43"]);
    assert_eq!(found.column("server"), ["\"pbs.example.org\"", "undefined", "undefined", "\"pbs\""]);
    assert_eq!(
        found.column("message"),
        ["undefined", "undefined", "\"floating license hour:0\"", "\"requestor=a@b\""]
    );
}

#[test]
fn values_may_hold_blanks_and_signs() {
    assert_eq!(pairs("account=\"a b; c=d\" jobname=k=31 "), ["account=\"a b; c=d\"", "jobname=\"k=31\""]);
    assert_eq!(pairs("account=ocean model  queue=q"), ["account=\"ocean model\"", "queue=\"q\""]);
    assert_eq!(pairs("jobname='tis queue= user=o'x"), ["jobname=\"'tis\"", "queue=\"\"", "user=\"o'x\""]);
    assert_eq!(pairs("x='{\"a\": 1, \"b c\": 2}' y=1").len(), 2);
    assert_eq!(pairs("user=wren jobname=a user=root server=b"), ["user=\"wren\"", "jobname=\"a\""]);
}

#[test]
fn durations_sizes_and_times_are_numbers() {
    for (pair, value) in [
        ("resources_used.cput=128:08:10", "461290"),
        ("resources_used.walltime=3159", "3159"),
        ("Resource_List.walltime=2:00:00:01", "172801"),
        ("Resource_List.mem=2GB", "2147483648"),
        ("Resource_List.pmem=2kw", "16384"),
        ("resources_used.mem=1.5M", "1572864"),
        ("resources_used.vmem=30", "30"),
        ("Resource_List.mem=99999999999pb", "\"99999999999pb\""),
        ("Resource_List.scratch=1mb", "1048576"),
        ("resources_used.gpu_time=01:00:00", "3600"),
        ("resources_used.energy=1.5", "1.5"),
        ("Resource_List.nodes=2", "\"2\""),
        ("jobname=007", "\"007\""),
        ("Exit_status=-29", "-29"),
        ("start=0", "undefined"),
    ] {
        assert_eq!(pairs(pair), [format!("{}={value}", pair.split('=').next().unwrap())]);
    }
}

#[test]
fn what_comes_with_a_paste_changes_nothing() {
    let line = QUEUED.trim_end();
    let pasted = format!(
        "\u{feff}$ cat 20260309\r\n\r\n  {line}\r\n==> 20260310 <==\nlogs/20260310:{line}\nwren@login:~$ "
    );
    assert_eq!(read(&pasted), read(&QUEUED.repeat(2)));
}

#[test]
fn a_record_after_a_cut_one_or_after_nuls_is_kept() {
    let whole = "03/09/2026 07:00:00;E;2.pbs;user=wren account=\"a b\" resources_used.mem=3238375kb";
    for cut in (1..=whole.len()).map(|length| &whole[..length]).chain(["\0\0\0"]) {
        let found = read(&format!("{QUEUED}{cut}{QUEUED}"));
        assert_eq!(
            (found.column("job_id"), found.damaged.clone()),
            (vec!["\"1\""; 2], vec![QUEUED.len()]),
            "{cut}"
        );
    }
}

#[test]
fn a_quoted_value_cannot_forge_a_record() {
    assert_eq!(pairs("account=\"03/09/2026 09:00:00;E;7.pbs;user=root\" user=wren").len(), 2);
}

#[test]
fn a_line_with_no_date_is_damaged_and_one_with_no_end_is_unfinished() {
    let found = read(&format!("{QUEUED}02/30/2026 08:00:00;Q;2.pbs;\n{}", QUEUED.trim_end()));
    assert_eq!((found.records.len(), found.damaged), (1, vec![QUEUED.len()]));
    assert_eq!(found.unfinished, Some(QUEUED.len() + 29));
}

#[test]
fn output_that_quotes_a_record_is_no_log() {
    let output = format!("starting\nthe last record was\n{QUEUED}");
    assert!(detect(output.as_bytes(), &Hints { unnamed: true, ..Hints::default() }).is_none());
    // The server's own log has the same date and semicolons.
    assert!(
        detect(b"03/09/2026 08:00:00;0008;Server@pbs;Job;1.pbs;Job Queued\n", &Hints::default()).is_none()
    );
}

proptest! {
    #![proptest_config(testing::seeded(300))]

    #[test]
    fn the_quick_split_agrees_with_the_general_one(
        words in prop::collection::vec("[a-c]{1,70}=(\"[a=']{0,3}\"|[a=]{0,4}|[a=\"']{0,3})|[a1= ]{0,3}", 0..5),
    ) {
        let message = words.join(" ");
        let (message, mut splitter) = (message.trim_end(), Splitter::default());
        splitter.split(format!("; {message}\n{}", "' a=b".repeat(20)).as_bytes(), 2..2 + message.len());
        prop_assert_eq!(splitter.pairs, pairs::any_pairs(format!("; {message}").as_bytes(), 2).collect::<Vec<_>>());
    }

    #[test]
    fn digits_are_read_as_the_standard_library_reads_them(text in "[0-9]{0,9}[/-:aÿ]?[0-9]{0,7}") {
        prop_assert_eq!(values::digits(text.as_bytes()), text.parse().ok());
    }

    #[test]
    fn mangled_text_reads_alike_however_it_is_cut(
        sample in prop::sample::select(&SAMPLES[..]),
        start in 0..3500_usize,
        edits in prop::collection::vec((0..1400_usize, 0..40_usize, prop::sample::select(&b"\0\n\r \"';=.:/-9\xff"[..])), 0..12),
    ) {
        let mut text = sample[start..][..1400].to_vec();
        for (at, removed, byte) in edits {
            let at = at % text.len();
            text.splice(at..text.len().min(at + removed % 4 * removed), [byte]);
        }
        testing::fuzz(&text, PBS, detect);
    }
}
