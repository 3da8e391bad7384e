//! Tokens to a syntax tree, by precedence climbing.

use jiff::tz::TimeZone;

use crate::lexer::{Lexer, Token};
use crate::time::{WrittenTime, parse_duration};
use crate::{
    Ad, BinaryOp, Expr, Literal, MAX_DEPTH, MAX_NESTING, Name, ParseError, Step, Syntax, UnaryOp, Value,
};

/// Parses `text`, all of which must be one expression.
pub fn parse(text: &[u8], syntax: Syntax) -> Result<Expr, ParseError> {
    parse_in_zone(text, syntax, None)
}

/// Without a zone, `absTime("2024-03-01")` stays a call and takes the zone of its evaluation.
pub(crate) fn parse_in_zone(
    text: &[u8],
    syntax: Syntax,
    zone: Option<&TimeZone>,
) -> Result<Expr, ParseError> {
    Parser::new(text, syntax, zone).and_then(Parser::whole).map_err(|error| *error)
}

fn height(expr: &Expr) -> usize {
    let mut level = vec![expr];
    let mut height = 0;
    loop {
        let mut below = Vec::new();
        level.iter().for_each(|expr| expr.for_each_child(&mut |child| below.push(child)));
        if below.is_empty() {
            return height;
        }
        (level, height) = (below, height + 1);
    }
}

/// The error is boxed to keep the frames of the recursion small.
type Parsed<T> = Result<T, Box<ParseError>>;

struct Parser<'t> {
    lexer: Lexer<'t>,
    token: Token<'t>,
    nesting: usize,
    zone: Option<&'t TimeZone>,
}

impl<'t> Parser<'t> {
    fn new(text: &'t [u8], syntax: Syntax, zone: Option<&'t TimeZone>) -> Parsed<Parser<'t>> {
        let mut lexer = Lexer::new(text, syntax);
        Ok(Parser { token: lexer.next()?, lexer, nesting: 0, zone })
    }

    /// Each bracket may hold operators of a dozen precedences, so the height of the tree needs its own limit.
    fn whole(mut self) -> Parsed<Expr> {
        let expr = self.expression()?;
        if self.lexer.end > MAX_DEPTH && height(&expr) > MAX_DEPTH {
            return Err(Box::new(ParseError::too_deep(
                0,
                format!("operators nested more than {MAX_DEPTH} levels deep"),
            )));
        }
        match self.token {
            Token::End => Ok(expr),
            _ => Err(self.expected("an operator")),
        }
    }

    fn expression(&mut self) -> Parsed<Expr> {
        let condition = self.binary(0)?;
        if !self.eat(b'?')? {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.require(b':')?;
        Ok(Expr::Conditional(Box::new([condition, then, self.nested(Self::expression)?])))
    }

    /// Operators that bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed<Expr> {
        let mut left = self.unary()?;
        while let Token::Operator(op) = self.token
            && op.precedence() > floor
        {
            self.advance()?;
            left = Expr::binary(op, left, self.binary(op.precedence())?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let op = match self.token {
            Token::Operator(BinaryOp::Add) => UnaryOp::Plus,
            Token::Operator(BinaryOp::Sub) if !self.lexer.at_negative_number() => UnaryOp::Minus,
            Token::Symbol(b'!') => UnaryOp::Not,
            Token::Symbol(b'~') => UnaryOp::BitNot,
            _ => return self.elvis(),
        };
        self.advance()?;
        Ok(Expr::Unary(op, Box::new(self.nested(Self::unary)?)))
    }

    fn elvis(&mut self) -> Parsed<Expr> {
        let mut left = self.path()?;
        while let Token::Operator(op @ BinaryOp::Elvis) = self.token {
            self.advance()?;
            left = Expr::binary(op, left, self.path()?);
        }
        Ok(left)
    }

    fn path(&mut self) -> Parsed<Expr> {
        let base = self.primary()?;
        let mut steps = Vec::new();
        loop {
            if self.eat(b'.')? {
                steps.push(Step::Select(self.name()?));
            } else if self.eat(b'[')? {
                steps.push(Step::Index(self.nested(Self::expression)?));
                self.require(b']')?;
            } else {
                return Ok(if steps.is_empty() { base } else { Expr::Path(Box::new(base), steps) });
            }
        }
    }

    fn primary(&mut self) -> Parsed<Expr> {
        match self.token {
            Token::Name(_) => self.name_or_call(),
            Token::Symbol(b'(') => self.nested(Self::parenthesized),
            Token::Symbol(b'{') => self.nested(Self::list),
            Token::Symbol(b'[') => self.nested(Self::ad),
            Token::Symbol(b'.') => self.advance().and_then(|()| self.name()).map(Expr::RootAttr),
            _ => self.literal(),
        }
    }

    #[inline(never)]
    fn literal(&mut self) -> Parsed<Expr> {
        let literal = match &mut self.token {
            Token::Scalar(value) => Expr::constant(*value),
            Token::Str(text) => Expr::Literal(Literal::Str(std::mem::take(text).into())),
            _ if self.lexer.at_negative_number() => Expr::constant(self.lexer.number()?),
            _ => return Err(self.expected("a value")),
        };
        self.advance()?;
        Ok(literal)
    }

    fn parenthesized(&mut self) -> Parsed<Expr> {
        self.advance()?;
        let inner = self.expression()?;
        self.require(b')')?;
        Ok(Expr::Paren(Box::new(inner)))
    }

    fn list(&mut self) -> Parsed<Expr> {
        self.sequence(b'}').map(Expr::List)
    }

    fn ad(&mut self) -> Parsed<Expr> {
        self.advance()?;
        let mut ad = Box::<Ad>::default();
        while !self.eat(b']')? {
            if self.eat(b';')? {
                continue;
            }
            let name = self.name()?;
            self.require(b'=')?;
            ad.insert(name, self.expression()?);
            if !matches!(self.token, Token::Symbol(b';' | b']')) {
                return Err(self.expected("`;` or `]`"));
            }
        }
        Ok(Expr::Ad(ad))
    }

    fn name_or_call(&mut self) -> Parsed<Expr> {
        let start = self.lexer.start;
        let name = self.name()?;
        if !matches!(self.token, Token::Symbol(b'(')) {
            return Ok(Expr::Attr(name));
        }
        let args = self.nested(|parser| parser.sequence(b')'))?;
        self.call(name, args).map_err(|message| Box::new(ParseError::new(start, message)))
    }

    /// A call, or the time literal that a call such as `absTime("...")` spells.
    #[inline(never)]
    fn call(&self, name: Name, args: Vec<Expr>) -> Result<Expr, &'static str> {
        let literal = match (name.lower(), &args[..]) {
            (b"reltime", [Expr::Literal(Literal::Str(text))]) => {
                Some(Value::RelTime(parse_duration(text).ok_or("expected a duration like \"1+02:30:00\"")?))
            }
            (b"abstime", [Expr::Literal(Literal::Str(text))]) => WrittenTime::parse(text)
                .ok_or("expected a time like \"2024-03-01T12:30:00\"")?
                .value(self.zone),
            _ => None,
        };
        Ok(literal.map_or_else(|| Expr::call(name, args), Expr::constant))
    }

    /// The expressions between the current token and `close`.
    fn sequence(&mut self, close: u8) -> Parsed<Vec<Expr>> {
        self.advance()?;
        let mut items = Vec::new();
        while !self.eat(close)? {
            if !(items.is_empty() || self.eat(b',')? || close == b')' && self.eat(b';')?) {
                return Err(self.expected(if close == b')' { "`,` or `)`" } else { "`,` or `}`" }));
            }
            items.push(self.expression()?);
        }
        Ok(items)
    }

    #[inline(never)]
    fn name(&mut self) -> Parsed<Name> {
        let name = match &self.token {
            Token::Name(name) if !name.is_empty() => Name::new(name),
            _ => return Err(self.expected("a name")),
        };
        self.advance()?;
        Ok(name)
    }

    fn nested<T>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    #[inline(never)]
    fn advance(&mut self) -> Parsed<()> {
        self.token = self.lexer.next()?;
        Ok(())
    }

    fn eat(&mut self, symbol: u8) -> Parsed<bool> {
        match self.token {
            Token::Symbol(found) if found == symbol => self.advance().map(|()| true),
            _ => Ok(false),
        }
    }

    #[inline(never)]
    fn require(&mut self, symbol: u8) -> Parsed<()> {
        if self.eat(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(symbol)))) }
    }

    #[cold]
    fn too_deep(&self) -> Box<ParseError> {
        Box::new(ParseError::too_deep(
            self.lexer.start,
            format!("nested more than {MAX_NESTING} levels deep"),
        ))
    }

    #[cold]
    fn expected(&self, wanted: &str) -> Box<ParseError> {
        let spelling = self.lexer.spelling();
        let found = match self.token {
            Token::End => "the end of the expression".to_owned(),
            Token::Str(_) => "a string".to_owned(),
            Token::Symbol(0x80..) => "a character that is not ASCII".to_owned(),
            _ => format!("`{}`", spelling[..spelling.len().min(40)].escape_ascii()),
        };
        let hint = match &spelling.to_ascii_lowercase()[..] {
            b"=" => " (to compare, write `==`)",
            b"and" => " (write `&&`)",
            b"or" => " (write `||`)",
            b"in" => " (write `member(x, {...})`)",
            b"k" | b"m" | b"g" | b"t" | b"kb" | b"mb" | b"gb" | b"tb" => " (numbers take no units)",
            _ => "",
        };
        Box::new(ParseError::new(self.lexer.start, format!("expected {wanted}, found {found}{hint}")))
    }
}
