//! qacct
