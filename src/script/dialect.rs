//! What a function must look like, and starlark's errors in the words of someone who writes Python.

use assay_model::{Keyword, tasks::FunctionRole};
use regex::Regex;
use starlark::{
    ErrorKind,
    codemap::Span,
    syntax::{
        AstModule, Dialect, DialectTypes,
        ast::{AstStmt, ParameterP, StmtP},
    },
};

use super::Setup;

pub const FILE: &str = "function";
pub const DIALECT: Dialect = Dialect {
    enable_load: false,
    enable_types: DialectTypes::Enable,
    enable_f_strings: true,
    enable_keyword_only_arguments: true,
    ..Dialect::Standard
};

/// What Python has and this dialect lacks, by a pattern of the line that does not parse.
const LACKS: [(&str, &str); 15] = [
    (
        r"^\s*(import|from)\b|\bload\(",
        "there is no `import`; helpers such as `tokens`, `regex_find` and `date` are built in",
    ),
    (r"^\s*while\b", "there is no `while`; use `for` over a `range`"),
    (
        r"^\s*(try|except|finally|raise|assert)\b",
        "there are no exceptions; test first, or stop with `fail(\"…\")`",
    ),
    (r"^\s*class\b", "there is no `class`; use a dict"),
    (
        r"^\s*(with|async|global|nonlocal|del|match)\b|\b(yield|await)\b",
        "there is no `with`, `async`, `global`, `nonlocal`, `del`, `match` or `yield`",
    ),
    (r"^\s*@", "there are no decorators"),
    (r"\bis\b", "there is no `is`; write `== None` or `!= None`"),
    (r"[\w)\]]\s*\*\*", "there is no `**`; use `pow(x, y)`"),
    (r":=", "there is no `:=`; assign on a line of its own"),
    (r#"\bf["']"#, "an f-string can hold only plain names; use `\"{}\".format(…)`"),
    (r"\{[^:{}]+\}", "there are no set literals; write `set([…])`"),
    (r"\([^\[]*\bfor\b", "there are no generator expressions; put square brackets around it"),
    (r"(<|>|==)=?[\w\s.()\[\]]+(<|>|==)", "comparisons cannot be chained; join them with `and`"),
    (r"^\s*\t", "indent with spaces, not tabs"),
    (r"^\s*\w+\s*=[^=].*=[^=]", "assignments cannot be chained; put each on its own line"),
];

/// Gives the function's name.
pub fn check(ast: &AstModule, setup: &Setup) -> Result<String, String> {
    let at = |span: Span, message: String| {
        format!("line {}: {message}", ast.file_span(span).resolve_span().begin.line + 1)
    };
    let source = |span: Span| ast.file_span(span).source_span().to_owned();
    let (rows, example) = match setup.role {
        FunctionRole::Gate => (2, "def gate(left: Row, right: Row) -> bool:"),
        FunctionRole::Filter => (1, "def keep(row: Row) -> bool:"),
        FunctionRole::Derive => (1, "def derive(row: Row) -> str:"),
    };
    let statements = flattened(ast.statement());
    let is_extra =
        |(place, statement): &(usize, &&AstStmt)| *place > 0 || !matches!(statement.node, StmtP::Def(_));
    let one_function =
        format!("write one function and nothing else, such as `{example}`; others may go inside it");
    if let Some((_, extra)) = statements.iter().enumerate().find(is_extra) {
        return Err(at(extra.span, one_function));
    }
    let Some(StmtP::Def(function)) = statements.first().map(|statement| &statement.node) else {
        return Err(format!("line 1: {one_function}"));
    };
    let here = |message: String| at(function.name.span, message);

    let mut taken = Vec::new();
    for parameter in function.params.iter().filter(|parameter| !matches!(parameter.node, ParameterP::NoArgs))
    {
        let ParameterP::Normal(name, Some(kind), _) = &parameter.node else {
            return Err(at(
                parameter.span,
                format!("`{}` needs a plain name and a type, as in `{example}`", source(parameter.span)),
            ));
        };
        taken.push((name.ident.as_str(), source(kind.span)));
    }
    let is_row = |(_, kind): &&(&str, String)| kind == "Row" || kind.starts_with("dict");
    if taken.iter().take_while(is_row).count() != rows {
        return Err(here(format!("it must take its rows first, as in `{example}`")));
    }
    match function.return_type.as_ref().map(|kind| source(kind.span)) {
        Some(kind) if kind == "bool" || setup.role == FunctionRole::Derive => {}
        _ => return Err(here(format!("it must say what it returns, as in `{example}`"))),
    }
    let (row_names, taken) = taken.split_at(rows);
    let registered = &setup.function.parameters;
    for (name, kind) in taken {
        match registered
            .iter()
            .find(|parameter| parameter.name == *name)
            .map(|parameter| parameter.kind.as_str())
        {
            None => {
                return Err(here(format!(
                    "`{name}` is not a registered parameter; register it, with its type and default"
                )));
            }
            Some(known) if known != kind => {
                return Err(here(format!("`{name}` is registered as `{known}`, but typed as `{kind}`")));
            }
            Some(_) => {}
        }
    }
    if let Some(unused) =
        registered.iter().find(|parameter| taken.iter().all(|(name, _)| *name != parameter.name))
    {
        return Err(here(format!(
            "the parameter `{}` is registered, but the function does not take it",
            unused.name
        )));
    }
    check_columns(setup, &Vec::from_iter(row_names.iter().map(|row| row.0)))?;
    Ok(function.name.ident.clone())
}

pub fn explain(error: &starlark::Error, code: &str) -> String {
    let said = error.without_diagnostic().to_string();
    let line = line_of(error).and_then(|line| code.lines().nth(line - 1)).unwrap_or_default();
    let is_syntax = matches!(error.kind(), ErrorKind::Parser(_)) || said.contains("Parse error");
    let lack = LACKS
        .iter()
        .find(|(pattern, _)| is_syntax && Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(line)));
    match lack {
        Some((_, lack)) => at_line(error, lack),
        None if said.contains("(iter)") && said.contains("`str") => {
            at_line(error, "a text cannot be looped over; use `text.elems()`")
        }
        None if said.starts_with("Key ") => {
            at_line(error, &said.replacen("Key", "the column or entry", 1).replace('"', ""))
        }
        None => at_line(error, &assay_model::checks::excerpt(said.lines().next().unwrap_or_default())),
    }
}

pub fn at_line(error: &starlark::Error, message: &str) -> String {
    format!("line {}: {message}", line_of(error).unwrap_or(1))
}

fn line_of(error: &starlark::Error) -> Option<usize> {
    let callers = error.call_stack().frames.iter().rev().filter_map(|frame| frame.location.as_ref());
    let own = error.span().into_iter().chain(callers).find(|span| span.filename() == FILE)?;
    Some(own.resolve_span().begin.line + 1)
}

/// A column that is named outright must exist.
fn check_columns(setup: &Setup, rows: &[&str]) -> Result<(), String> {
    let pattern = format!(r#"\b(?:{})\[["']([^"'\\]+)["']\]"#, rows.join("|"));
    let pattern = Regex::new(&pattern).map_err(|error| error.to_string())?;
    for (number, line) in
        (1..).zip(setup.function.code.lines()).filter(|(_, line)| !line.trim_start().starts_with('#'))
    {
        let mut named = pattern.captures_iter(line).map(|found| found.extract::<1>().1[0]);
        if let Some(name) = named.find(|name| !setup.columns.iter().any(|column| column == name)) {
            return Err(format!(
                "line {number}: there is no column `{name}`; there are: {}",
                setup.columns.join(", ")
            ));
        }
    }
    Ok(())
}

fn flattened(statement: &AstStmt) -> Vec<&AstStmt> {
    match &statement.node {
        StmtP::Statements(statements) => statements.iter().flat_map(flattened).collect(),
        _ => vec![statement],
    }
}
