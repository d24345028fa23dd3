//! A difference between two documents, aligned by line and then by word.

records! {
    #[derive(Default)]
    pub struct Diff {
        pub added: u32,
        pub removed: u32,
        pub blocks: Vec<Block>,
    }

    #[serde(rename_all = "snake_case")]
    pub enum Block {
        Hunk(Hunk),
        Fold(Fold),
    }

    /// Changed lines with the context around them.
    pub struct Hunk {
        /// Where its first change is, in words: `System message`. Empty in plain text.
        pub place: String,
        pub rows: Vec<Row>,
    }

    /// Unchanged lines, collapsed until asked for.
    pub struct Fold {
        pub left_start: u32,
        pub right_start: u32,
        pub lines: Vec<FoldedLine>,
    }

    pub struct FoldedLine {
        pub indent: u16,
        pub kind: LineKind,
        pub text: String,
    }

    /// One row of the split view. In a changed row, either side may be missing.
    pub struct Row {
        pub changed: bool,
        pub left: Option<Line>,
        pub right: Option<Line>,
    }

    pub struct Line {
        /// From 1.
        pub number: u32,
        /// The depth in the JSON document. It is not part of the text.
        pub indent: u16,
        pub kind: LineKind,
        /// The JSON Pointer of the value that the line belongs to. Empty in plain text.
        pub pointer: String,
        pub spans: Vec<Span>,
    }

    pub struct Span {
        pub text: String,
        /// These words differ from the other side's line.
        pub changed: bool,
    }
}

keywords! {
    pub enum LineKind as "line kind" {
        /// JSON keys, brackets and short values.
        Syntax = "syntax", "Syntax";
        /// A line of decoded text, without quotes or escapes.
        Text = "text", "Text";
    }
}

impl Line {
    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }
}
