//! The lists in which PBS writes what a job asked for and where it ran.

use crate::accounting::values::{bytes, digits, split};

/// The first host of `a/0*16+b/3`.
#[inline]
pub fn first_host(exec_host: &[u8]) -> &[u8] {
    exec_host.split(|byte| matches!(byte, b'/' | b'+')).next().unwrap_or_default()
}

/// The cores in `exec_host`: `a/0*16+b/3` in OpenPBS, and `a/1+a/0` or `a/0-3,8+b/2-7` in Torque.
pub fn slots(exec_host: &[u8]) -> Option<f64> {
    let in_range = |range: &[u8]| match split(range, b'-') {
        (first, Some(last)) => Some((digits(last)? - digits(first)?).abs() as f64 + 1.0),
        (only, None) => digits(only).map(|_| 1.0),
    };
    let on_host = |host: &[u8]| match split(split(host, b'/').1?, b'*') {
        (_, Some(count)) => number(count),
        (ranges, None) => ranges.split(|&byte| byte == b',').map(in_range).sum(),
    };
    exec_host.split(|&byte| byte == b'+').map(on_host).sum()
}

/// The cores in `exec_vnode`: `(a:ncpus=16:mem=8kb)+(b:ncpus=1)`.
pub fn vnode_cores(exec_vnode: &[u8]) -> Option<f64> {
    vnode_total(exec_vnode, b"ncpus=", digits)
}

pub fn vnode_bytes(exec_vnode: &[u8]) -> Option<f64> {
    vnode_total(exec_vnode, b"mem=", bytes)
}

#[inline(always)]
fn vnode_total(exec_vnode: &[u8], key: &[u8], parse: fn(&[u8]) -> Option<i64>) -> Option<f64> {
    let values =
        memchr::memchr_iter(b':', exec_vnode).filter_map(|colon| exec_vnode[colon + 1..].strip_prefix(key));
    let amounts = values.filter_map(|rest| parse(rest.split(|byte| b":+)".contains(byte)).next()?));
    amounts.map(|amount| amount as f64).reduce(|total, more| total + more)
}

/// The total of a property such as `ppn=` in Torque's `2:ppn=4:gpus=1+node7:ppn=2`, if any part has it.
pub fn nodes_total(nodes: &[u8], property: &[u8], default: f64) -> Option<f64> {
    let (mut total, mut is_named) = (0.0, false);
    for part in split(nodes, b'#').0.split(|&byte| byte == b'+') {
        let each = part.split(|&byte| byte == b':').find_map(|item| number(item.strip_prefix(property)?));
        is_named |= each.is_some();
        total += number(split(part, b':').0).unwrap_or(1.0) * each.unwrap_or(default);
    }
    is_named.then_some(total)
}

/// For a `select` whose chunks are all alike: how many they are, and what to type before `=SIZE` to change their
/// memory and nothing else.
pub fn memory_of_select<'a>(select: &[u8], typed: &'a mut Vec<u8>) -> Option<(f64, &'a [u8])> {
    // The text ends up in a command, so it must mean nothing to a shell. This also leaves out unlike chunks.
    select.iter().all(|byte| byte.is_ascii_alphanumeric() || b":=_-.".contains(byte)).then_some(())?;
    typed.clear();
    typed.extend_from_slice(b"select=");
    for item in select.split(|&byte| byte == b':').filter(|item| !item.starts_with(b"mem=")) {
        typed.extend_from_slice(item);
        typed.push(b':');
    }
    typed.extend_from_slice(b"mem");
    Some((number(split(select, b':').0).unwrap_or(1.0).max(1.0), typed))
}

fn number(text: &[u8]) -> Option<f64> {
    digits(text).map(|number| number as f64)
}
