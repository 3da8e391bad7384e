//! The parser, the printer, the optimizer and the evaluator, which must agree with each other.
#![no_main]

use classad::{Ad, Arena, Syntax, parse};

const AD: &[u8] =
    b"A = 1\nB = A + 0.5\nS = \"x,y z\"\nL = {A, S, undefined}\nN = [a = 2; b = parent.A]\nLoop = Loop";

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (arena, ad) = (Arena::default(), Ad::parse_long(AD).unwrap());
    for syntax in [Syntax::Old, Syntax::New] {
        let Ok(expr) = parse(text, syntax) else { continue };
        let mut printed = Vec::new();
        expr.write(Syntax::New, &mut printed);
        assert!(parse(&printed, Syntax::New).is_ok() || printed.windows(4).any(|part| part == b"\\000"));

        let optimized = expr.optimized();
        if let (Ok(plain), Ok(quick)) = (arena.eval_plain(&expr, &ad), arena.eval_plain(&optimized, &ad))
            && expr.is_pure()
        {
            assert_eq!(format!("{plain:?}"), format!("{quick:?}"));
        }
    }
});
