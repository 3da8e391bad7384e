//! `userHome` and `userMap`, which in HTCondor depend on the local machine's accounts and configuration.

use super::{Returned, Stop, defined, string};
use crate::Value;

/// The machine that reads a log is not the one that wrote it, so no user is known.
pub(super) fn user_home<'a>(args: &[Value<'a>]) -> Returned<'a> {
    match args {
        [_, default @ Value::Str([_, ..])] => Ok(*default),
        _ => string(defined(args[0])?).and(Err(Stop::Undefined)),
    }
}

/// There are no configured maps, so only the default is ever found.
pub(super) fn user_map<'a>(args: &[Value<'a>]) -> Returned<'a> {
    if args[..2].iter().any(|arg| arg.is_error()) {
        return Err(Stop::Error);
    }
    args.get(3).copied().ok_or(Stop::Undefined)
}
