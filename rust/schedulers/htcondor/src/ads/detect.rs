//! Tells ads from the other `name = value` files in a job's folder.

use format::{Format, HEAD_BYTES, Hints};

use super::line::{self, Line};
use super::{LongForm, banner};

/// An ad that HTCondor wrote has at least one of these, spelled just so.
const TELLING_NAMES: [&[u8]; 7] =
    [b"MyType", b"ClusterId", b"ProcId", b"JobStatus", b"GlobalJobId", b"MyAddress", b"Machine"];

pub fn detect(head: &[u8], hints: &Hints) -> Option<Box<dyn Format>> {
    let (mut attributes, mut others, mut telling, mut titled, mut has_banners) = (0, 0, false, false, false);
    // A full head ends in mid-line. That line counts only if there is no other.
    let (mut start, last_end) =
        (0, Some(head.len()).filter(|&len| len < HEAD_BYTES || !head.contains(&b'\n')));
    for end in memchr::memchr_iter(b'\n', head).chain(last_end) {
        let text = line::trim_start(&head[start..end]);
        start = end + 1;
        match Line::of(text) {
            _ if line::is_banner(text) => {
                has_banners = true;
                titled |= memchr::memmem::find(text, b"ClusterId").is_some();
                if attributes > others {
                    break;
                }
            }
            Line::Attribute { name, .. } => {
                attributes += 1;
                telling |= TELLING_NAMES.contains(&name);
            }
            Line::Other(_) => others += 1,
            Line::Blank | Line::Comment => titled |= text.starts_with(b"-- Schedd"),
        }
    }
    let recognised = match hints.unnamed {
        true => attributes > others && (telling || titled),
        false => {
            telling || titled || (attributes > 0 && (others == 0 || has_banners || hints.kind.is_some()))
        }
    };
    let wrapped_width = (recognised && has_banners).then(|| banner::wrapped_width(head)).flatten();
    recognised.then(|| Box::new(LongForm { has_banners, wrapped_width }) as Box<dyn Format>)
}
