use format::Hints;
use proptest::prelude::*;
use testing::{Found, read};

use super::AdStream;
use crate::FORMATS;

fn ads(text: impl AsRef<[u8]>) -> Found {
    read(&FORMATS, text.as_ref(), &Hints::default())
}

const JSON: &str = r#"{
  "ClusterId": 7,
  "Cmd": "C:\\a \"é\" ]} <&>",
  "Rank": -1.5,
  "Next": "\/Expr(ClusterId + 1)\/",
  "Unset": null,
  "Stats": {
    "Files": [
      {
        "Ok": true
      },
      "\/Expr(ClusterId)\/"
    ],
    "odd name": [
    ]
  }
}"#;

const XML: &str = r#"<c>
    <a n="ClusterId"><i>7</i></a>
    <a n="Cmd"><s>C:\\a "\303\251" ]} &lt;&amp;&gt;</s></a>
    <a n="Rank"><r>-1.500000000000000E+00</r></a>
    <a n="Next"><e>ClusterId + 1</e></a>
    <a n="Unset"><un/></a>
    <a n="Stats"><c>
        <a n="Files"><l>
            <c><a n="Ok"><b v="t"/></a></c>
            <e>ClusterId</e>
        </l></a>
        <a n="odd name"><l></l></a>
    </c></a>
</c>"#;

const NEW: &str = r#"[
    ClusterId = 7;
    Cmd = "C:\\a \"\303\251\" ]} <&>";
    Rank = -1.5;
    Next = ClusterId =?= 7 ? ClusterId + 1 : 0;
    Unset = undefined;
    Stats =
        [ Files = { [ Ok = true ], ClusterId }; 'odd name' = { } ]
]"#;

/// An ad, and what comes before the first, between two, and after the last.
fn layouts() -> Vec<(String, [&'static str; 3])> {
    let flush = |ad: &str, newline| ad.lines().map(str::trim_start).collect::<Vec<_>>().join(newline);
    let root = [
        "<?xml version=\"1.0\"?>\n<!DOCTYPE classads SYSTEM \"classads.dtd\">\n<classads>\n",
        "\n",
        "\n</classads>\n",
    ];
    vec![
        (JSON.into(), ["[\n", "\n,\n", "\n]\n"]),
        (JSON.into(), ["", "\n", "\n"]),
        (JSON.into(), ["$ condor_q -json\n[\n", "\n]\n\u{feff}[\n", "\n]"]),
        (JSON.replace('\n', "\r\n  "), ["[\r\n  ", ",\r\n  ", "\r\n]\r\n"]),
        (flush(JSON, "\n"), ["[\n", ",\n", "\n]\n"]),
        (flush(JSON, ""), ["", "\n", "\n"]),
        (flush(JSON, ""), ["[", ",", "]"]),
        (XML.into(), root),
        (XML.into(), ["\n-- Schedd: ap1 : <192.0.2.10:9618?... @ 01/01/27 23:10:42\n", "\n", "\n"]),
        (flush(XML, "\n"), root),
        (flush(XML, ""), ["<classads>", "", "</classads>"]),
        (NEW.into(), ["", "\n", "\n"]),
        (NEW.into(), ["[finch@ap1 ~]$ cat ads\n{\n", "\n,\n", "\n}\n"]),
        (flush(NEW, "\n"), ["", "\n\n", ""]),
        (flush(NEW, " "), ["{\n", ",\n", "\n}\n"]),
        (flush(NEW, " "), ["{ ", ", ", " }"]),
    ]
}

#[test]
fn every_notation_and_layout_gives_the_same_ads() {
    let expected = [
        ("ClusterId", "7"),
        ("Cmd", r#""C:\a \"é\" ]} <&>""#),
        ("Rank", "-1.5"),
        ("Next", "8"),
        ("Unset", "undefined"),
        ("Stats", "[ Files = { [ Ok = true ],7 }; 'odd name' = {  } ]"),
    ];
    let expected = expected.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
    for (ad, [start, between, end]) in layouts() {
        for count in [1, 3] {
            let text = format!("{start}{}{end}", vec![&ad[..]; count].join(between));
            assert_eq!(
                ads(&text),
                Found { records: vec![expected.clone(); count], ..Found::default() },
                "{text}"
            );
        }
    }
}

#[test]
fn prompts_and_titles_between_outputs_are_not_damage() {
    for (ad, [start, between, end]) in layouts() {
        let output = format!("{start}{ad}{between}{ad}{end}");
        let session = format!("{output}\n[finch@ap1 ~]$ condor_q\n\n-- Schedd: ap1\n{output}\nfinch@ap1:~$ ");
        let expected = Found { records: vec![ads(&ad).records.remove(0); 4], ..Found::default() };
        assert_eq!(ads(&session), expected, "{session}");
    }
}

#[test]
fn the_last_of_a_repeated_name_wins() {
    assert_eq!(ads(r#"{"a": 1, "b": 2, "A": 3}"#), ads("[ a = 3; b = 2 ]"));
}

#[test]
fn latin1_bytes_survive_beside_escapes() {
    let expected = ads(b"[ a = size(\"m\xfcller & \\\"s\xf6hne\\\"\") ]");
    assert_eq!(expected.column("a"), ["16"]);
    assert_eq!(ads(b"{\"a\": \"/Expr(size(\\\"m\xfcller & 's\xf6hne'\\\"))/\"}"), expected);
    assert_eq!(ads(b"<c><a n=\"a\"><e>size(\"m\xfcller &amp; 's\xf6hne'\")</e></a></c>"), expected);
}

#[test]
fn a_boolean_in_xml_is_never_guessed() {
    let found = ads(r#"<c><a n="a"><b v = 't' /></a><a n="b"><b v="false"/></a><a n="c"><b v="1"/></a></c>"#);
    assert_eq!(found, ads("[ a = true; b = false; c = error ]"));
}

#[test]
fn comments_are_passed_over() {
    assert_eq!(
        ads("// jobs\n[ a = 6 / /* ]; */ 2; // \"\n b = 2 ] /* [ c = 1 ] */"),
        ads("[ a = 3; b = 2 ]")
    );
}

#[test]
fn a_bad_expression_spoils_only_its_own_value() {
    let found = ads(r#"{"a": "/Expr(1 +)/", "b": ["/Expr(1, 2)/", 3], "c": 18446744073709551616}"#);
    assert_eq!(found, ads("[ a = error; b = { error, 3 }; c = 18446744073709551616.0 ]"));
}

#[test]
fn a_query_that_found_nothing_is_an_empty_file() {
    for text in ["[\n]\n", "{\n}\n", "<?xml version=\"1.0\"?>\n<classads>\n</classads>\n"] {
        assert_eq!(ads(text), Found::default(), "{text}");
    }
    assert_eq!(ads("[\n{\n}\n,\n{\n}\n]\n").records, [[], []]);
}

#[test]
fn other_programs_files_are_not_claimed() {
    let is_claimed = |text: &str, unnamed| {
        AdStream::detect(text.as_bytes(), &Hints { unnamed, ..Hints::default() }).is_some()
    };
    for text in [r#"{"loss": 0.25}"#, "[]", "[ rate = 3 ]", "<c><a n=\"x\"><i>1</i></a></c>"] {
        assert!(is_claimed(text, false) && !is_claimed(text, true), "{text}");
    }
    let never = [
        r#"{"job_number": 7, "owner": "finch"}"#,
        "<?xml version=\"1.0\"?>\n<svg></svg>",
        "[section]\nkey = 1\n",
        "[1, 2, 3]",
        "ClusterId = 7\nStats =\n[ Files = 1 ]\n",
    ];
    for text in never {
        assert!(!is_claimed(text, false), "{text}");
    }
    assert!(is_claimed(JSON, true));
}

#[test]
fn an_unclosed_comment_is_damage() {
    for (ad, opener) in [(XML, "<!--"), (NEW, "[ a = 1 /*")] {
        let found = ads(format!("{ad}{opener}{}", ad.repeat(100)));
        assert_eq!((found.records.len(), found.damaged), (101, vec![ad.len()]));
    }
}

#[test]
fn deep_nesting_is_damage() {
    for (ad, opener) in [(JSON, "{\"a\":"), (XML, "<c><a n=\"a\">"), (NEW, "[a=")] {
        let found = ads(format!("{ad}\n{ad}\n{}\n{ad}\n", opener.repeat(50_000)));
        assert_eq!((found.records.len(), found.damaged), (3, vec![2 * (ad.len() + 1)]));
    }
}

#[test]
fn an_ad_that_seems_to_begin_in_the_title_is_no_boundary() {
    let found = ads("see [ ClusterId = (\n[ ClusterId = 1 ] ) ] and some more [ ClusterId = 2 ]\n");
    assert_eq!((found.column("ClusterId"), found.damaged.len()), (vec!["1", "2"], 1));
}

proptest! {
    #![proptest_config(testing::seeded(1000))]

    #[test]
    fn a_tear_costs_only_the_torn_ad(layout in prop::sample::select(layouts()), keep in any::<prop::sample::Index>(), nuls in 0..2usize) {
        let (ad, [start, between, end]) = layout;
        let before = format!("{start}{ad}{between}{ad}{between}");
        let torn = [&ad.as_bytes()[..1 + keep.index(ad.len() - 1)], &vec![0; 9 * nuls]].concat();
        let found = ads([before.as_bytes(), &torn, format!("{ad}{between}{ad}{end}").as_bytes()].concat());
        let records = vec![ads(&ad).records.remove(0); 4];
        prop_assert_eq!(found, Found { records, damaged: vec![before.len()], unfinished: None });
    }

    #[test]
    fn a_cut_file_keeps_its_whole_ads(layout in prop::sample::select(layouts()), keep in any::<prop::sample::Index>()) {
        let (ad, [start, between, end]) = layout;
        let (head, tail) = ad.as_bytes().split_at(1 + keep.index(ad.len() - 1));
        let records = vec![ads(&ad).records.remove(0); 2];
        let before = format!("{start}{ad}{between}{ad}{between}");
        let expected = Found { records: records.clone(), damaged: vec![], unfinished: Some(before.len()) };
        prop_assert_eq!(ads([before.as_bytes(), head].concat()), expected);
        if between.contains('\n') {
            let found = ads([tail, format!("{between}{ad}{between}{ad}{end}").as_bytes()].concat());
            prop_assert_eq!(found.records, records);
        }
    }

    #[test]
    fn no_corruption_makes_the_cuts_matter(layout in prop::sample::select(layouts()), edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"{}[]<>\"\\/,;=\n\0\xff"[..])), 1..5)) {
        let (ad, [start, between, end]) = layout;
        let mut rest = [&ad[..]; 3].join(between).into_bytes();
        for (at, byte) in edits {
            *at.get_mut(&mut rest) = byte;
        }
        let found = ads([format!("{start}{ad}{between}").as_bytes(), &rest, end.as_bytes()].concat());
        prop_assert_eq!(&found.records[0], &ads(&ad).records[0]);
    }
}
