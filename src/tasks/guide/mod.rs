//! What each kind of task does, and the parameters that it registers.

use std::collections::BTreeMap;

use assay_model::{
    Error, Keyword, Result,
    tasks::{
        FunctionRole, ListOperators, NamedFunction, Operator, OperatorGuide, Parameter, ParameterType,
        Setting, TaskSpec,
    },
};

use super::judge::Form;
use crate::Context;

pub async fn list_operators(_: &Context, _: ListOperators) -> Result<Vec<OperatorGuide>> {
    let functions: BTreeMap<FunctionRole, Vec<NamedFunction>> =
        toml::from_str(include_str!("functions.toml")).map_err(Error::internal)?;
    let guide = |&operator: &Operator| OperatorGuide {
        operator,
        about: about(operator).0.to_owned(),
        parameters: parameters(operator),
        example_prompt: about(operator).1.to_owned(),
        answer_format: Form::of(&TaskSpec::new("", operator))
            .map(|form| form.instructions())
            .unwrap_or_default(),
        functions: operator
            .function_role()
            .and_then(|role| functions.get(&role))
            .cloned()
            .unwrap_or_default(),
    };
    Ok(Operator::ALL.iter().map(guide).collect())
}

/// What it does, and an example of its prompt.
pub fn about(operator: Operator) -> (&'static str, &'static str) {
    match operator {
        Operator::Clean => ("Tidies the spacing and the invisible characters of text columns.", ""),
        Operator::Select => ("Keeps only some columns.", ""),
        Operator::Derive => ("Adds a column that a Python function computes from each row.", ""),
        Operator::Filter => ("Keeps the rows that a Python function accepts.", ""),
        Operator::Contract => (
            "Keeps one of the rows that are equal in some columns, and remembers the others as its members.",
            "",
        ),
        Operator::SemCluster => (
            "Groups the rows that are the same thing.",
            "Two rows are the same if they describe the same product.",
        ),
        Operator::SemTaxonomy => (
            "Finds which terms are kinds of which, as a graph without cycles.",
            "A term is narrower than another if it is a kind of it.",
        ),
        Operator::SemHierarchy => (
            "Puts each row under one broader row, as a tree.",
            "A row is narrower than another if it is a part or a subtopic of it.",
        ),
        Operator::SemSort => {
            ("Orders the rows by a criterion.", "Rank the tickets by urgency, the most urgent first.")
        }
        Operator::SemFilter => {
            ("Keeps the rows that meet a condition.", "Keep the reviews that report a defect.")
        }
        Operator::SemClassify => {
            ("Gives each row one of some labels.", "Label each message with what its customer wants.")
        }
        Operator::SemMap => (
            "Extracts fields from each row into new columns.",
            "Extract the brand and the price from each listing.",
        ),
    }
}

pub fn parameters(operator: Operator) -> Vec<Parameter> {
    let hand = |default, least| {
        whole("hand_size", "The most rows in one call.", "rows", default, [least, 50], &[4, 8, 12, 20])
    };
    let neighbours = |default| {
        whole(
            "neighbours",
            "The candidates that the index finds for each row.",
            "rows",
            default,
            [1, 100],
            &[5, 10, 20, 40],
        )
    };
    let threshold = |default| {
        number(
            "confidence_threshold",
            "An answer with less confidence is not acted on.",
            "confidence",
            default,
            [0.0, 1.0],
            &[0.5, 0.7, 0.9],
        )
    };
    let passes = |default, suggested| {
        number(
            "max_passes",
            "The most times that a row is shown, on average.",
            "passes",
            default,
            [1.0, 100.0],
            suggested,
        )
    };
    let output = whole(
        "max_output_tokens",
        "The most that one answer may use, with its reasoning.",
        "tokens",
        4_096,
        [64, 128_000],
        &[1_024, 4_096, 16_384],
    );
    match operator {
        Operator::Clean => vec![
            flag("lowercase", "Also puts the text in lower case."),
            flag("strip_accents", "Also removes accents."),
            flag("strip_punctuation", "Also replaces punctuation with spaces."),
        ],
        Operator::Select | Operator::Derive | Operator::Filter | Operator::Contract => Vec::new(),
        Operator::SemCluster => vec![
            threshold(0.5),
            hand(12, 2),
            neighbours(20),
            number(
                "min_yield",
                "A call is made if it is expected to settle this many matches.",
                "matches a call",
                0.7,
                [0.0, 10.0],
                &[0.1, 0.3, 0.7, 1.5],
            ),
            passes(2.4, &[1.5, 2.4, 4.0]),
            output,
        ],
        Operator::SemTaxonomy | Operator::SemHierarchy => vec![
            threshold(0.5),
            hand(12, 2),
            neighbours(10),
            whole(
                "broad_rows",
                "How many of the broadest rows are tried against all the others.",
                "rows",
                40,
                [0, 500],
                &[0, 20, 40, 100],
            ),
            passes(14.0, &[6.0, 10.0, 14.0]),
            output,
        ],
        Operator::SemSort => vec![
            whole(
                "top_k",
                "Keeps only so many first places, which costs less. 0 orders all.",
                "rows",
                0,
                [0, 1_000_000],
                &[0, 10, 100],
            ),
            hand(12, 2),
            passes(14.0, &[6.0, 10.0, 14.0]),
            output,
        ],
        Operator::SemFilter | Operator::SemClassify => vec![threshold(0.0), hand(12, 1), output],
        Operator::SemMap => vec![threshold(0.0), hand(6, 1), output],
    }
}

fn number(
    name: &str,
    about: &str,
    unit: &str,
    default: f64,
    [min, max]: [f64; 2],
    suggested: &[f64],
) -> Parameter {
    Parameter {
        kind: ParameterType::Number,
        default: Setting::Number(default),
        unit: Some(unit.to_owned()),
        min: Some(min),
        max: Some(max),
        suggested: suggested.iter().copied().map(Setting::Number).collect(),
        ..flag(name, about)
    }
}

fn whole(
    name: &str,
    about: &str,
    unit: &str,
    default: i64,
    bounds: [u32; 2],
    suggested: &[i64],
) -> Parameter {
    Parameter {
        kind: ParameterType::Integer,
        default: Setting::Integer(default),
        suggested: suggested.iter().copied().map(Setting::Integer).collect(),
        ..number(name, about, unit, 0.0, bounds.map(f64::from), &[])
    }
}

fn flag(name: &str, about: &str) -> Parameter {
    Parameter {
        name: name.to_owned(),
        kind: ParameterType::Boolean,
        default: Setting::Boolean(false),
        about: about.to_owned(),
        unit: None,
        min: None,
        max: None,
        suggested: Vec::new(),
    }
}
