//! Splits a message into its `key=value` pairs.
//!
//! OpenPBS quotes a value that has blanks, with `"`, or with `'` if it holds `"`. Torque quotes nothing, so a word
//! that is no pair continues the value before it.

use std::ops::Range;

use base::simd::{Kernel, Simd, dispatch, push_masks};
use memchr::memchr;

/// Where a key and its value lie in the text. The value is without its quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

/// The pairs of one message after another.
#[derive(Default)]
pub struct Splitter {
    pub pairs: Vec<Pair>,
    blanks: Vec<u32>,
}

impl Splitter {
    /// Replaces `pairs` with those of a message, which has no blank at its end.
    #[inline]
    pub fn split(&mut self, text: &[u8], message: Range<usize>) {
        self.pairs.clear();
        if dispatch(OneWordEach { splitter: self, text, message: message.clone() }).is_none() {
            self.pairs.clear();
            self.pairs.extend(any_pairs(&text[..message.end], message.start));
        }
    }
}

/// Splits the usual message, in which each word is a whole pair, and gives up on any other.
struct OneWordEach<'a> {
    splitter: &'a mut Splitter,
    text: &'a [u8],
    message: Range<usize>,
}

impl Kernel for OneWordEach<'_> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Option<()> {
        let OneWordEach { splitter: Splitter { pairs, blanks }, text, message } = self;
        let (offset, len) = (message.start, u32::try_from(message.len()).ok()?);
        let text = text.get(offset..message.end + 64)?;
        blanks.clear();
        push_masks::<6>(
            text.as_chunks().0,
            0,
            blanks,
            #[inline(always)]
            |block| simd.equal(block, b' '),
        );
        while blanks.pop_if(|&mut blank| blank >= len).is_some() {}
        blanks.push(len);
        let mut start = 0;
        for &end in blanks.iter() {
            let (end, word) = (end as usize, text[start..].first_chunk()?);
            let key_len = simd.equal(word, b'=').trailing_zeros() as usize;
            let mut value = start + key_len + 1..end;
            if key_len == 64 || value.start > end || !word[0].is_ascii_alphabetic() {
                return None;
            }
            if matches!(text[value.start], b'"' | b'\'') {
                value = value.start + 1..closing_quote(&text[..end], value.start)?;
            }
            let key = offset + start..offset + start + key_len;
            pairs.push(Pair { key, value: offset + value.start..offset + value.end });
            start = end + 1;
        }
        Some(())
    }
}

/// The pairs from `start` to the end of `text`.
pub fn any_pairs(text: &[u8], start: usize) -> impl Iterator<Item = Pair> {
    let mut next_key = key_from(text, start);
    std::iter::from_fn(move || {
        let key = next_key.take()?;
        let (start, closing) = (key.end + 1, closing_quote(text, key.end + 1));
        next_key = key_from(text, word_end(text, closing.unwrap_or(start)) + 1);
        let unquoted = &text[start..next_key.as_ref().map_or(text.len(), |next| next.start)];
        let blanks = unquoted.iter().rev().take_while(|&&byte| byte == b' ').count();
        let value = closing.map_or(start..start + unquoted.len() - blanks, |closing| start + 1..closing);
        Some(Pair { key, value })
    })
}

/// The key of the first word from `start` on that is a pair.
fn key_from(text: &[u8], mut start: usize) -> Option<Range<usize>> {
    while let Some(first) = text.get(start) {
        let end = word_end(text, start);
        if let Some(len) = memchr(b'=', &text[start..end]).filter(|_| first.is_ascii_alphabetic()) {
            return Some(start..start + len);
        }
        start = end + 1;
    }
    None
}

fn word_end(text: &[u8], start: usize) -> usize {
    memchr(b' ', &text[start..]).map_or(text.len(), |len| start + len)
}

/// Where the quote closes, if the whole of the value at `start` is in quotes.
#[inline]
fn closing_quote(text: &[u8], start: usize) -> Option<usize> {
    let [quote @ (b'"' | b'\''), inner @ ..] = &text[start..] else { return None };
    let len = inner.iter().position(|byte| byte == quote)?;
    matches!(inner.get(len + 1), None | Some(b' ')).then_some(start + 1 + len)
}

/// The quoted values of the line that is `text` from `start` on.
pub fn quoted_values(text: &[u8], start: usize) -> impl Iterator<Item = Range<usize>> {
    let before_message = text[start..].split_inclusive(|&byte| byte == b';').take(3);
    let pairs = any_pairs(text.trim_ascii_end(), start + before_message.map(<[u8]>::len).sum::<usize>());
    pairs.filter(|pair| pair.value.start > pair.key.end + 1).map(|pair| pair.value)
}
