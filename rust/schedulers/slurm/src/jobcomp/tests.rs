use format::Hints;
use proptest::prelude::*;
use testing::Found;

use super::{JOBCOMP, detect};
use crate::FORMATS;

const SAMPLE: &[u8] = include_bytes!("../../../../../tests/data/slurm/jobcomp.log");
const OLD: &str = "JobId=7 UserId=wren(2001) GroupId=staff(20) Name=fit JobState=FAILED Partition=short TimeLimit=30 \
    StartTime=2027-01-02T14:10:24 EndTime=2027-01-02T14:10:26 NodeList=n1 NodeCnt=1 ProcCnt=2 WorkDir=/home/wren \n";

fn read(text: &str) -> Found {
    testing::read(&FORMATS, text.as_bytes(), &Hints::default())
}

fn new() -> String {
    OLD.replace(" \n", " ReservationName= Tres=cpu=2 Account=ocean EligibleTime=unknown ExitCode=3:0 \n")
}

#[test]
fn an_old_record_stops_at_the_folder() {
    let found = read(&format!("{OLD}\n{OLD}"));
    assert_eq!(found.column("WorkDir"), [r#""/home/wren""#; 2]);
    assert_eq!(found.column("TimeLimit"), ["1800"; 2]);
}

#[test]
fn a_name_or_a_folder_cannot_forge_a_key() {
    let found =
        read(&new().replace("=fit", "=a JobState=COMPLETED b").replace("/wren", "/my Account=ice\nfolder"));
    assert_eq!(
        (found.column("JobState"), found.column("Account")),
        (vec![r#""FAILED""#], vec![r#""ocean""#])
    );
    assert!(found.column("WorkDir")[0].ends_with("folder\"") && found.damaged.is_empty());
}

#[test]
fn a_record_that_is_cut_is_damaged_or_unfinished() {
    let whole = new();
    for len in [30, 90, 150, whole.len() - 20] {
        let cut = &whole[..len];
        for text in [format!("{whole}{cut}\n{whole}"), format!("{whole}{cut}{whole}{whole}")] {
            let found = read(&text);
            assert_eq!((found.records.len(), found.damaged), (2, vec![whole.len()]), "{text}");
        }
        assert_eq!(read(&format!("{whole}{cut}")).unfinished, Some(whole.len()));
    }
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn mangled_text_reads_alike_however_it_is_cut(
        start in 0..3500_usize,
        edits in prop::collection::vec((0..2000_usize, 0..40_usize, prop::sample::select(&b"\0\n\r =(:-9J\xff"[..])), 0..12),
    ) {
        let mut text = SAMPLE[start..][..2000].to_vec();
        for (at, removed, byte) in edits {
            let at = at % text.len();
            text.splice(at..text.len().min(at + removed % 4 * removed), [byte]);
        }
        testing::fuzz(&text, JOBCOMP, detect);
    }
}
