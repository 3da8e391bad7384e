use std::sync::Arc;

use super::ReadState;
use super::state::{GONE_KEPT, GONE_SECONDS, Mark};
use crate::fingerprint::Head;

#[test]
fn files_that_are_long_gone_are_forgotten() {
    let mark = |number: usize| {
        let text = number.to_string();
        let head = Head::new(text.as_bytes());
        let read = head.within(text.len() as u64).unwrap();
        Arc::new(Mark::new(format!("/nowhere/{text}").into(), &head, read, Vec::new(), 0))
    };
    let state = ReadState { files: (0..3 * GONE_KEPT).map(mark).collect(), ..ReadState::default() };
    let at = |state: &ReadState, now| state.after(Vec::new(), &Default::default(), now);
    let just_gone = at(&state, 0);
    assert_eq!(at(&just_gone, GONE_SECONDS - 1).files.len(), 3 * GONE_KEPT);
    assert_eq!(at(&just_gone, GONE_SECONDS).files.len(), GONE_KEPT);
}
