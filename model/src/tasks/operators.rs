//! The kinds of task, and what each takes.

use super::{Function, Parameter};

keywords! {
    pub enum Operator as "kind of task" {
        Clean = "clean", "Clean text";
        Select = "select", "Select columns";
        Derive = "derive", "Derive a column";
        Filter = "filter", "Filter by rule";
        Contract = "contract", "Contract exact duplicates";
        SemCluster = "sem_cluster", "SemCluster";
        SemTaxonomy = "sem_taxonomy", "SemTaxonomy";
        SemHierarchy = "sem_hierarchy", "SemHierarchy";
        SemSort = "sem_sort", "SemSort";
        SemFilter = "sem_filter", "SemFilter";
        SemClassify = "sem_classify", "SemClassify";
        SemMap = "sem_map", "SemMap";
    }
}

keywords! {
    /// What a task's Python function is for.
    pub enum FunctionRole as "kind of function" {
        /// Optional. Whether a candidate pair goes to the model.
        Gate = "gate", "Gate";
        /// Whether a row stays.
        Filter = "filter", "Rule";
        /// A row's value in the new column.
        Derive = "derive", "Formula";
    }
}

records! {
    pub struct OperatorGuide {
        pub operator: Operator,
        pub about: String,
        pub parameters: Vec<Parameter>,
        /// An example of its prompt. Empty for a task that calls no model.
        pub example_prompt: String,
        /// What follows the prompt in the system message.
        pub answer_format: String,
        /// Functions to start from: the built-in gates, or an example.
        pub functions: Vec<NamedFunction>,
    }

    pub struct NamedFunction {
        pub name: String,
        pub function: Function,
    }
}

inputs! {
    pub struct ListOperators {}
}

impl Operator {
    /// It has a model and a prompt.
    pub fn is_semantic(self) -> bool {
        !matches!(self, Self::Clean | Self::Select | Self::Derive | Self::Filter | Self::Contract)
    }

    /// It takes candidate pairs from an index, so it may have an embedding model and a gate.
    pub fn is_indexed(self) -> bool {
        matches!(self, Self::SemCluster | Self::SemTaxonomy | Self::SemHierarchy)
    }

    pub fn function_role(self) -> Option<FunctionRole> {
        match self {
            Self::Filter => Some(FunctionRole::Filter),
            Self::Derive => Some(FunctionRole::Derive),
            _ => self.is_indexed().then_some(FunctionRole::Gate),
        }
    }

    /// The name of the one column that it adds, unless the task gives another.
    pub fn default_output(self) -> Option<&'static str> {
        match self {
            Self::Derive => Some("value"),
            Self::SemCluster => Some("cluster"),
            Self::SemTaxonomy => Some("parents"),
            Self::SemHierarchy => Some("parent"),
            Self::SemSort => Some("rank"),
            Self::SemClassify => Some("label"),
            _ => None,
        }
    }
}
