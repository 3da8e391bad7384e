//! The ClassAd language: parse, evaluate, print and match.
