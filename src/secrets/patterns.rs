//! High-confidence findings: secrets that are known by their shape.

use std::{ops::Range, sync::OnceLock};

use regex::Regex;

use super::ignored::{self, has_letter_and_digit, is_placeholder};

pub struct Finding {
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// Every finding, in order and without overlaps.
pub fn find(text: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (offset, part) in ignored::searchable_parts(text).filter(|(_, part)| part.len() >= SHORTEST_MATCH) {
        for (rule, compiled) in RULES.iter().zip(&COMPILED) {
            let ranges = rule.find(compiled, part).into_iter();
            findings.extend(
                ranges.map(|range| Finding {
                    kind: rule.kind,
                    range: offset + range.start..offset + range.end,
                }),
            );
        }
    }
    // The sort is stable, so a vendor's rule wins over the generic one further down the table.
    findings.sort_by_key(|finding| finding.range.start);
    findings.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    findings
}

struct Rule {
    kind: &'static str,
    /// Every match holds one of these. Until a text does too, the pattern is not even compiled.
    literals: &'static [&'static str],
    /// The secret is the first group if there is one, else the whole match.
    pattern: &'static str,
    confirm: fn(&str) -> bool,
}

const SHORTEST_MATCH: usize = "://:x@h".len();

const PRIVATE_KEY: &str = concat!(
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----",
    // Up to the closing line or, where that is cut off, to the end of the base64.
    r"(?:(?:-?[A-Za-z0-9+/=:,.\\ \t\r\n])*-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----",
    r"|(?:(?:[ \t\r\n]|\\[rn])*[A-Za-z0-9+/=]{16,})+)",
);

const RULES: [Rule; 21] = [
    Rule { confirm: has_key_material, ..rule("private key", &["PRIVATE KEY"], PRIVATE_KEY) },
    rule("AWS access key ID", &["AKIA", "ASIA"], "A[KS]IA[A-Z0-9]{16}"),
    rule(
        "GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        "gh[pousr]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9_]{36,}",
    ),
    rule("GitLab token", &["glpat-"], r"glpat-[A-Za-z0-9_-]{20,}(?:\.[a-z0-9]{2}\.[a-z0-9]{9})?"),
    rule("Anthropic API key", &["sk-ant-"], "sk-ant-[A-Za-z0-9_-]{20,}"),
    rule("OpenRouter API key", &["sk-or-"], "sk-or-v[0-9]-[A-Za-z0-9]{32,}"),
    rule(
        "OpenAI API key",
        &["sk-proj-", "sk-svcacct-", "sk-admin-", "T3BlbkFJ"],
        "sk-(?:proj|svcacct|admin)-[A-Za-z0-9_-]{20,}|sk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}",
    ),
    rule("Groq API key", &["gsk_"], "gsk_[A-Za-z0-9]{32,}"),
    rule("xAI API key", &["xai-"], "xai-[A-Za-z0-9]{32,}"),
    rule("Replicate token", &["r8_"], "r8_[A-Za-z0-9]{32,}"),
    rule("Perplexity API key", &["pplx-"], "pplx-[A-Za-z0-9]{32,}"),
    rule("Google API key", &["AIza"], "AIza[A-Za-z0-9_-]{35}"),
    rule("Slack token", &["xox", "xapp-"], "(?:xox[abeprs]|xapp)-[0-9][A-Za-z0-9-]{16,}"),
    rule("Stripe live key", &["k_live_"], "[sr]k_live_[A-Za-z0-9]{16,}"),
    rule("npm token", &["npm_"], "npm_[A-Za-z0-9]{36,}"),
    rule("Hugging Face token", &["hf_"], "hf_[A-Za-z0-9]{30,}"),
    rule("Telegram bot token", &[":AA"], "(?:bot)?[0-9]{8,12}:AA[A-Za-z0-9_-]{32,}"),
    rule("Assay API key", &["assay_"], "assay_[0-9a-f]{64}"),
    Rule { confirm: is_generic_key, ..rule("API key", &["sk-"], "sk-[A-Za-z0-9_-]{32,}") },
    rule("JSON Web Token", &["eyJ"], r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]{16,}"),
    Rule {
        confirm: is_real_password,
        ..rule("password in a URL", &["://"], r#"://[!-~&&[^:/?#@"\\]]*:([!-~&&[^/?#"\\]]+)@[A-Za-z0-9\[]"#)
    },
];

static COMPILED: [OnceLock<Option<Regex>>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

const fn rule(kind: &'static str, literals: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { kind, literals, pattern, confirm: |secret| !is_placeholder(secret) }
}

impl Rule {
    fn find(&self, compiled: &OnceLock<Option<Regex>>, text: &str) -> Vec<Range<usize>> {
        if !self.literals.iter().any(|literal| text.contains(literal)) {
            return Vec::new();
        }
        let regex = compiled.get_or_init(|| Regex::new(self.pattern).ok());
        let matches = regex.iter().flat_map(|regex| regex.captures_iter(text));
        matches
            .filter_map(|groups| groups.get(1).or_else(|| groups.get(0)))
            .filter(|secret| stands_alone(text, secret.range()) && (self.confirm)(secret.as_str()))
            .map(|secret| secret.range())
            .collect()
    }
}

/// Only ASCII letters and digits continue a word, so a key is found in text that has no spaces.
/// An escape ends in such a character too, but it stands for another one.
fn stands_alone(text: &str, range: Range<usize>) -> bool {
    let bytes = text.as_bytes();
    let inside_word = |at: usize| {
        at > 0 && bytes.get(at - 1..=at).is_some_and(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
    };
    let follows_escape = matches!(
        bytes[..range.start],
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] | [.., b'%', b'0'..=b'9', _]
    );
    // A terminal's colour code, such as `[1;32m`.
    let follows_colour = text[..range.start].strip_suffix('m').is_some_and(|before| {
        before.trim_end_matches(|last: char| last.is_ascii_digit() || last == ';').ends_with('[')
    });
    (follows_escape || follows_colour || !inside_word(range.start)) && !inside_word(range.end)
}

fn has_key_material(block: &str) -> bool {
    block.split(|character| !ignored::is_base64(character)).any(|run| run.len() >= 32)
}

/// A hyphenated phrase has no long unbroken run.
fn is_generic_key(key: &str) -> bool {
    let body = &key["sk-".len()..];
    body.len() <= 200
        && has_letter_and_digit(body)
        && body.split(['-', '_']).any(|run| run.len() >= 12)
        && !is_placeholder(key)
}

fn is_real_password(password: &str) -> bool {
    let stock = ["password", "passwd", "pass", "pwd", "secret"];
    !is_placeholder(password) && !stock.iter().any(|word| word.eq_ignore_ascii_case(password))
}

#[cfg(test)]
#[test]
fn every_pattern_compiles() {
    for rule in &RULES {
        assert!(Regex::new(rule.pattern).is_ok(), "{}", rule.kind);
    }
}
