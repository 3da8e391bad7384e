//! condor
