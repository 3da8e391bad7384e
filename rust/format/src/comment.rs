//! Lines for people, which come along when records are saved or pasted.

/// Whether this trimmed line is a comment, a tool's title or a shell prompt.
pub fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.starts_with(b"-- ") || is_prompt(line)
}

/// `$ command`, `user@host:~$`, `[user@host dir]# command`, `PS C:\>` or a bare HTCondor command.
fn is_prompt(text: &[u8]) -> bool {
    let ends_prompt =
        |at: &usize| b"$%#>".contains(&text[*at]) && text.get(at + 1).is_none_or(|&next| next == b' ');
    let prompt = (0..text.len().min(120)).find(ends_prompt).map(|at| (&text[..at], text[at]));
    text.starts_with(b"condor_")
        || prompt.is_some_and(|(before, sign)| {
            !before.contains(&b'"') && (sign == b'$' || before.contains(&b'@') || before.starts_with(b"PS "))
        })
}
