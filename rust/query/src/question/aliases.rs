//! Other languages' functions, patterns and units, as ClassAd text to suggest.

/// Names, and what to write for them. `$1` is the first argument.
const FUNCTIONS: [(&[&str], &str); 20] = [
    (&["average"], "mean($1)"),
    (&["std", "stdev", "stddev_samp"], "stddev($1)"),
    (&["nunique", "distinct", "countdistinct"], "count_distinct($1)"),
    (&["countif"], "count_if($1)"),
    (&["len", "length"], "size($1)"),
    (&["lower"], "toLower($1)"),
    (&["upper"], "toUpper($1)"),
    (&["float"], "real($1)"),
    (&["str"], "string($1)"),
    (&["sqrt"], "pow($1, 0.5)"),
    (&["power"], "pow($1, $2)"),
    (&["now"], "time()"),
    (&["date"], "day($1)"),
    (&["weekday", "dayofweek"], "day_of_week($1)"),
    (&["isnull", "isna"], "isUndefined($1)"),
    (&["notnull", "notna", "defined"], "!isUndefined($1)"),
    (&["coalesce", "ifnull", "nvl", "fillna"], "($1 ?: $2)"),
    (&["if", "iif"], "($1 ? $2 : $3)"),
    (&["between"], "$1 >= $2 && $1 <= $3"),
    (&["match", "regexp_like", "regexp_matches"], "regexp($2, $1)"),
];

pub fn function(name: &str, arguments: &[String]) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let found = |before: &str, text: &str, after: &str, subject: &str| match in_quotes(text) {
        Some(text) => format!("regexp(\"{before}{}{after}\", {subject})", escaped(text)),
        None => format!("regexp({text}, {subject})"),
    };
    Some(match (&name[..], arguments) {
        ("contains", [subject, text]) => found("", text, "", subject),
        ("startswith" | "starts_with", [subject, text]) => found("^", text, "", subject),
        ("endswith" | "ends_with", [subject, text]) => found("", text, "$", subject),
        ("isin", [subject, items]) => format!("member({subject}, {})", list(items)),
        ("concat", _) => format!("strcat({})", arguments.join(", ")),
        ("greatest" | "max", [_, _, ..]) => format!("max({{{}}})", arguments.join(", ")),
        ("least" | "min", [_, _, ..]) => format!("min({{{}}})", arguments.join(", ")),
        ("percentile" | "quantile", [value, percent]) => {
            let percent: f64 = percent.parse().ok().filter(|percent| (0.0..=100.0).contains(percent))?;
            format!("quantile({value}, {})", if percent > 1.0 { percent / 100.0 } else { percent })
        }
        _ => {
            let (_, template) = FUNCTIONS.iter().find(|(names, _)| names.contains(&&name[..]))?;
            let places = ["$1", "$2", "$3"];
            if places.iter().filter(|place| template.contains(**place)).count() != arguments.len() {
                return None;
            }
            let fill = |text: String, (place, argument): (&&str, &String)| text.replace(place, argument);
            places.iter().zip(arguments).fold(template.to_string(), fill)
        }
    })
}

/// Items in any brackets, as a list.
pub fn list(items: &str) -> String {
    let inner = items.strip_prefix(['(', '{']).and_then(|items| items.strip_suffix([')', '}']));
    format!("{{{}}}", inner.unwrap_or(items))
}

/// A pattern of SQL's `LIKE`, as a regular expression.
pub fn like(pattern: &str) -> String {
    let whole = format!("^{}$", escaped(in_quotes(pattern).unwrap_or(pattern)));
    let open = whole.trim_start_matches("^%").trim_end_matches("%$");
    format!("\"{}\"", open.replace('_', ".").replace('%', ".*"))
}

/// A pattern of the shell's, as a regular expression.
pub fn glob(pattern: &str) -> String {
    let whole = format!("^{}$", pattern.split('*').map(escaped).collect::<Vec<_>>().join(".*"));
    format!("\"{}\"", whole.trim_start_matches("^.*").trim_end_matches(".*$"))
}

fn in_quotes(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

fn escaped(text: &str) -> String {
    text.chars()
        .flat_map(|char| ".+*?()[]{}|^$".contains(char).then_some('\\').into_iter().chain([char]))
        .collect()
}

/// An amount such as `4GB`, `2h`, `01:30:00` or `50%` as a plain number in the unit of `field`, if that is known.
pub fn amount(text: &str, field: &str) -> Option<String> {
    if let Some(percent) = text.strip_suffix('%') {
        return Some((percent.parse::<f64>().ok()? / 100.0).to_string());
    }
    if let [hours, minutes, seconds] = text.split(':').map(str::parse::<u16>).collect::<Vec<_>>()[..].as_ref()
    {
        let part = |part: &Result<u16, _>| part.as_ref().ok().map(|&part| u32::from(part));
        return Some((part(hours)? * 3600 + part(minutes)? * 60 + part(seconds)?).to_string());
    }
    let (number, unit) = text.split_at(text.find(|char: char| char.is_ascii_alphabetic())?);
    let (number, unit) = (number.trim().parse::<f64>().ok()?, unit.to_ascii_lowercase());
    let field = field.to_ascii_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| field.contains(part));
    let power = if has(&["_mb", "memory"]) {
        Some(2)
    } else if has(&["disk", "imagesize", "residentsetsize", "ru_maxrss"]) {
        Some(1)
    } else {
        has(&["bytes", "maxvmem"]).then_some(0)
    };
    let factor = match power {
        Some(power) => {
            let prefix = unit.trim_end_matches('b').trim_end_matches('i');
            1024_f64.powi(["", "k", "m", "g", "t"].iter().position(|known| *known == prefix)? as i32 - power)
        }
        None if has(&["time", "wall", "cpu", "date", "duration"]) => match unit.trim_end_matches('s') {
            "" | "sec" | "second" => 1.0,
            "m" | "min" | "minute" if unit != "ms" => 60.0,
            "h" | "hr" | "hour" => 3600.0,
            "d" | "day" => 86_400.0,
            "w" | "week" => 604_800.0,
            _ => return None,
        },
        None => return None,
    };
    Some((number * factor).to_string())
}
