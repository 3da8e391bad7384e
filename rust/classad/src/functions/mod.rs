//! The built-in functions.

use crate::eval::{Evaluator, Outcome};
use crate::{Call, Name, Scope, Value};

#[derive(Debug)]
pub(crate) struct Function {
    name: &'static str,
    pub(crate) inputs: Inputs,
}

/// What a function's result depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Inputs {
    Arguments,
    World,
}

static FUNCTIONS: &[Function] = &[Function { name: "ifThenElse", inputs: Inputs::Arguments }];

/// The name of every function, as the documentation spells it.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.name)
}

pub(crate) fn find(name: &Name) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| name.matches(function.name.as_bytes()))
}

impl<'a> Evaluator<'a> {
    pub(crate) fn call(&mut self, call: &'a Call, scope: &Scope<'a>) -> Outcome<'a> {
        match (call.function, call.args[..].try_into()) {
            (Some(_), Ok(parts)) => self.choose(parts, scope),
            _ => Ok(Value::Error),
        }
    }
}
