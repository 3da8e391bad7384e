//! The attributes that an ad's requirements read, listed with their values.

use classad::{Arena, Attributes, Expr, Name, Step, Syntax, Value};
use hashbrown::HashSet;

use super::ad::Ad;
use super::pool::requirements;
use crate::name;

/// Both lists are in alphabetical order.
pub struct References {
    /// Names that the ad itself defines, including those reached through other attributes.
    pub own: Vec<Name>,
    /// Names that must come from the other ad of a match.
    pub foreign: Vec<Name>,
}

impl References {
    pub fn of(expr: &Expr, ad: &Ad) -> References {
        let (mut own, mut foreign) = (HashSet::new(), HashSet::new());
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            let children = pending.len();
            match scoped_name(expr) {
                Some((name, in_target)) => match ad.written(name).filter(|_| !in_target) {
                    Some(definition) => pending.extend(own.insert(name.clone()).then_some(definition)),
                    None if !in_target && name.matches(b"CurrentTime") => {}
                    None => _ = foreign.insert(name.clone()),
                },
                None if matches!(expr, Expr::Ad(_)) => {}
                None => expr.for_each_child(&mut |child| pending.push(child)),
            }
            pending[children..].reverse();
        }
        let [own, foreign] = [own, foreign].map(|names| alphabetical(names.into_iter().collect()));
        References { own, foreign }
    }

    pub fn of_requirements(ad: &Ad) -> References {
        References::of(ad.written(requirements()).unwrap_or(&Expr::List(Vec::new())), ad)
    }

    /// Lists the ad's own attributes, other than `hidden`, as written or `evaluated`.
    pub fn write_own(&self, ad: &Ad, hidden: &[&Name], evaluated: Option<&Arena>, out: &mut Vec<u8>) {
        for name in self.own.iter().filter(|name| !hidden.contains(name)) {
            out.extend([b"    ", name.as_bytes(), b" = "].concat());
            match (evaluated, ad.written(name)) {
                (None, Some(expr)) => expr.write(Syntax::Old, out),
                (Some(arena), _) => write_value(name, ad, &classad::Ad::default(), arena, out),
                (None, None) => {}
            }
            end_with_unit(name, "Request", out);
        }
    }

    /// Lists the foreign attributes that `target` defines, under `heading`. Prints nothing if there are none.
    pub fn write_foreign(&self, ad: &Ad, target: &Ad, heading: &[u8], arena: &Arena, out: &mut Vec<u8>) {
        let mut names = self.foreign.clone();
        if names.contains(name!("AvailableGPUs")) && !names.contains(name!("GPUs")) {
            names.push(name!("GPUs").clone());
        }
        names.retain(|name| target.written(name).is_some());
        if !names.is_empty() {
            out.extend([b"\n", heading, b":\n\n"].concat());
        }
        for name in &alphabetical(names) {
            out.extend([b"    TARGET.", name.as_bytes(), b" = "].concat());
            write_value(name, target, ad, arena, out);
            end_with_unit(name, "", out);
            let Some(Expr::List(items)) = target.written(name) else { continue };
            for item in items.iter().filter_map(Expr::as_attr).filter(|item| target.written(item).is_some()) {
                out.extend([b"       ", item.as_bytes(), b" = "].concat());
                write_value(item, target, ad, arena, out);
                out.push(b'\n');
            }
        }
    }
}

/// The name in `x`, `MY.x` or `TARGET.x`, and true for `TARGET.x`.
fn scoped_name(expr: &Expr) -> Option<(&Name, bool)> {
    match expr {
        Expr::Attr(name) | Expr::RootAttr(name) => Some((name, false)),
        Expr::Path(base, steps) => {
            let (scope, Step::Select(name)) = (base.as_attr()?, steps.first()?) else { return None };
            let in_target = scope.matches(b"TARGET") || scope.matches(b"other");
            (in_target || scope.matches(b"MY")).then_some((name, in_target))
        }
        _ => None,
    }
}

fn alphabetical(mut names: Vec<Name>) -> Vec<Name> {
    names.sort_by(|a, b| a.lower().cmp(b.lower()));
    names
}

fn write_value(name: &Name, my: &Ad, target: &dyn Attributes, arena: &Arena, out: &mut Vec<u8>) {
    arena.eval_against(&Expr::Attr(name.clone()), my, target).unwrap_or(Value::Error).write(Syntax::Old, out);
}

fn end_with_unit(name: &Name, prefix: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(match name.as_str().strip_prefix(prefix) {
        Some("Disk") => b" (kb)\n",
        Some("Memory") => b" (mb)\n",
        _ => b"\n",
    });
}
