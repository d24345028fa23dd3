//! Registered parameters, and the Python functions that take some.

use std::fmt;

use serde_json::Value;

use crate::{Error, Result};

keywords! {
    pub enum ParameterType as "parameter type" {
        Number = "float", "Number";
        Integer = "int", "Whole number";
        Boolean = "bool", "Yes or no";
        Text = "str", "Text";
    }
}

/// A parameter's value, written as a plain JSON or TOML value.
#[derive(Debug, Clone, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum Setting {
    Boolean(bool),
    Integer(i64),
    Number(f64),
    Text(String),
}

inputs! {
    pub struct Parameter {
        pub name: String,
        #[serde(rename = "type")]
        pub kind: ParameterType,
        pub default: Setting,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        pub about: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub unit: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub min: Option<f64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub max: Option<f64>,
        /// Settings worth trying. They are neither the allowed ones nor tested ones.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub suggested: Vec<Setting>,
    }

    /// One typed Python function. After its rows, it takes its registered parameters by name.
    #[derive(Default)]
    pub struct Function {
        pub code: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub parameters: Vec<Parameter>,
    }
}

impl Parameter {
    /// Gives the value in this parameter's own type.
    pub fn check(&self, value: &Setting) -> Result<Setting> {
        let refuse = |need: &str| Error::invalid(format!("`{}` is {value}, but must be {need}", self.name));
        let value = match (self.kind, value) {
            (ParameterType::Number, &Setting::Integer(number)) => Setting::Number(number as f64),
            (ParameterType::Integer, &Setting::Number(number)) if number.fract() == 0.0 => {
                Setting::Integer(number as i64)
            }
            (ParameterType::Number, Setting::Number(_))
            | (ParameterType::Integer, Setting::Integer(_))
            | (ParameterType::Boolean, Setting::Boolean(_))
            | (ParameterType::Text, Setting::Text(_)) => value.clone(),
            (ParameterType::Number, _) => return Err(refuse("a number")),
            (ParameterType::Integer, _) => return Err(refuse("a whole number")),
            (ParameterType::Boolean, _) => return Err(refuse("true or false")),
            (ParameterType::Text, _) => return Err(refuse("a text")),
        };
        match (value.number(), self.min, self.max) {
            (Some(number), Some(min), _) if number < min => Err(refuse(&format!("at least {min}"))),
            (Some(number), _, Some(max)) if number > max => Err(refuse(&format!("at most {max}"))),
            _ => Ok(value),
        }
    }
}

impl Setting {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(value) => value.fmt(formatter),
            Self::Integer(value) => value.fmt(formatter),
            Self::Number(value) => value.fmt(formatter),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}

// By way of `Value`, because exact JSON numbers do not survive `untagged`.
impl<'de> serde::Deserialize<'de> for Setting {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let setting = match Value::deserialize(deserializer)? {
            Value::Bool(value) => Some(Self::Boolean(value)),
            Value::String(text) => Some(Self::Text(text)),
            other => other.as_i64().map(Self::Integer).or(other.as_f64().map(Self::Number)),
        };
        setting.ok_or_else(|| serde::de::Error::custom("a setting is a number, a text, true or false"))
    }
}
