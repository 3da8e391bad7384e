//! The ClassAd language: parse, evaluate, print and match.
//!
//! An [`Expr`] is evaluated by an [`Arena`] against anything that implements [`Attributes`].
//!
//! ```
//! use classad::{Ad, Arena, Syntax, parse};
//!
//! let job = Ad::parse_long(b"ImageSize = 4096\nRequestMemory = ImageSize / 1024")?;
//! let filter = parse(b"RequestMemory >= 4", Syntax::Old)?.optimized();
//! let arena = Arena::new(jiff::tz::TimeZone::UTC);
//! assert!(arena.eval(&filter, &job)?.is_true());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ad;
mod analyze;
mod arena;
mod eval;
mod expr;
mod flat;
mod functions;
mod lexer;
mod limits;
mod name;
mod number;
mod operators;
mod optimize;
mod parser;
mod pattern;
mod print;
mod scope;
mod time;
mod value;

pub use ad::{Ad, Attribute, Attributes, Field};
pub use arena::Arena;
pub use expr::{BinaryOp, Call, Expr, Literal, Step, UnaryOp};
pub use flat::Listed;
pub use functions::function_names;
pub use lexer::{ParseError, Syntax};
pub use limits::{Abort, MAX_BYTES, MAX_DEPTH, MAX_NESTING, MAX_STEPS};
pub use name::{Name, name_key, same_bytes};
pub use number::write_real;
pub use parser::parse;
pub use print::{write_name, write_string};
pub use scope::{LazyList, Scope};
pub use value::Value;
