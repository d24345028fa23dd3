//! What a reader of a diff sees.

use assay_model::diff::{Block, Diff, Hunk, Line, LineKind, Row};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{
    json, lines,
    samples::{arbitrary_json, arbitrary_text, seeded},
    text,
};

fn hunks(diff: &Diff) -> impl Iterator<Item = &Hunk> {
    diff.blocks.iter().filter_map(|block| match block {
        Block::Hunk(hunk) => Some(hunk),
        Block::Fold(_) => None,
    })
}

fn changed_rows(diff: &Diff) -> impl Iterator<Item = &Row> {
    hunks(diff).flat_map(|hunk| &hunk.rows).filter(|row| row.changed)
}

/// Each changed row as `left | right`, with marked words in «».
fn shown(diff: &Diff) -> Vec<String> {
    let side = |line: &Option<Line>| match line {
        None => "∅".to_owned(),
        Some(line) => (line.spans.iter())
            .map(|span| if span.changed { format!("«{}»", span.text) } else { span.text.clone() })
            .collect(),
    };
    changed_rows(diff).map(|row| format!("{} | {}", side(&row.left), side(&row.right))).collect()
}

/// Both sides' lines, checking on the way that they are numbered from 1 without a gap.
fn rebuild(diff: &Diff) -> [Vec<(u16, LineKind, String)>; 2] {
    let mut sides = [Vec::new(), Vec::new()];
    for (index, side) in sides.iter_mut().enumerate() {
        for block in &diff.blocks {
            match block {
                Block::Fold(fold) => {
                    assert_eq!([fold.left_start, fold.right_start][index] as usize, side.len() + 1);
                    assert!(fold.lines.len() >= 4 || diff.blocks.len() == 1);
                    side.extend(fold.lines.iter().map(|line| (line.indent, line.kind, line.text.clone())));
                }
                Block::Hunk(hunk) => {
                    for line in hunk.rows.iter().filter_map(|row| [&row.left, &row.right][index].as_ref()) {
                        assert_eq!(line.number as usize, side.len() + 1);
                        side.push((line.indent, line.kind, line.text()));
                    }
                }
            }
        }
    }
    sides
}

fn rebuild_text(diff: &Diff) -> [String; 2] {
    rebuild(diff).map(|side| side.into_iter().map(|line| line.2).collect::<Vec<_>>().join("\n"))
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("Rule {number}: answer from the evidence that you were given.")).collect()
}

#[test]
fn differing_words_are_marked() {
    for (left, right, expected) in [
        ("Use three bullets.", "Use five bullets.", "Use «three» bullets. | Use «five» bullets."),
        ("Be brief.", "Be very brief.", "Be brief. | Be «very »brief."),
        ("请用三句话回答。", "请用五句话回答。", "请用«三»句话回答。 | 请用«五»句话回答。"),
        ("データベース", "データソース", "データ«ベ»ース | データ«ソ»ース"),
        (
            "Then cite a source here",
            "Then name a link here",
            "Then «cite a source» here | Then «name a link» here",
        ),
        ("Apples are red.", "Nothing like it.", "Apples are red. | Nothing like it."),
        ("one\r\ntwo", "one\ntwo", "one«\r» | one"),
        ("one", "one\n", "∅ | "),
    ] {
        assert_eq!(shown(&text(left, right)), [expected]);
    }
}

#[test]
fn an_edited_line_stays_beside_its_original_below_new_lines() {
    let diff = text("Answer in three short bullets.", "Greet first.\nAnswer in five short bullets.");
    assert_eq!(
        shown(&diff),
        ["∅ | Greet first.", "Answer in «three» short bullets. | Answer in «five» short bullets."]
    );
    assert_eq!((diff.added, diff.removed), (2, 1));
}

#[test]
fn three_lines_of_context_stay_and_four_or_more_fold() {
    let sizes = |count, edited: &[usize]| {
        let mut right = numbered(count);
        edited.iter().for_each(|&index| right[index].push('!'));
        let size = |block: &Block| match block {
            Block::Hunk(hunk) => format!("hunk {}", hunk.rows.len()),
            Block::Fold(fold) => format!("fold {}", fold.lines.len()),
        };
        text(&numbered(count).join("\n"), &right.join("\n")).blocks.iter().map(size).collect::<Vec<_>>()
    };
    assert_eq!(sizes(15, &[7]), ["fold 4", "hunk 7", "fold 4"]);
    assert_eq!(sizes(13, &[6]), ["hunk 13"]);
    assert_eq!(sizes(12, &[0, 11]), ["hunk 4", "fold 4", "hunk 4"]);
    assert_eq!(sizes(11, &[0, 10]), ["hunk 11"]);
    assert_eq!(sizes(2, &[]), ["fold 2"]);
}

#[test]
fn a_document_keeps_its_structure_with_prose_decoded() {
    let document = json!({"z": 1, "a/b": ["x", "two\nlines"], "system": "Say \"hi\"", "tools": []});
    let diff = json(None, Some(&document));
    let lines = changed_rows(&diff).filter_map(|row| row.right.as_ref());
    let lines: Vec<_> = lines
        .map(|line| format!("{} {} {} @{}", line.indent, line.kind, line.text(), line.pointer))
        .collect();
    assert_eq!(
        lines,
        [
            "0 syntax { @",
            "1 syntax \"z\": 1 @/z",
            "1 syntax \"a/b\": [ @/a~1b",
            "2 syntax \"x\" @/a~1b/0",
            "2 syntax - @/a~1b/1",
            "3 text two @/a~1b/1",
            "3 text lines @/a~1b/1",
            "1 syntax ] @/a~1b",
            "1 syntax \"system\": @/system",
            "2 text Say \"hi\" @/system",
            "1 syntax \"tools\": [] @/tools",
            "0 syntax } @",
        ]
    );
}

#[test]
fn values_that_look_alike_still_differ() {
    for (left, right) in [
        (r#"{"n": "1"}"#, r#"{"n": 1}"#),
        (r#"{"n": 1.0}"#, r#"{"n": 1}"#),
        (r#"{"text": "null"}"#, r#"{"text": null}"#),
        (r#"{"text": ""}"#, r#"{"text": "\n"}"#),
        (r#"["a\nb", "c\nd"]"#, r#"["a\nb\nc\nd"]"#),
        (r#"{"a": 1, "b": 2}"#, r#"{"b": 2, "a": 1}"#),
    ] {
        let [left, right] = [left, right].map(|text| serde_json::from_str::<Value>(text).unwrap());
        assert!(changed_rows(&json(Some(&left), Some(&right))).count() > 0, "{left} against {right}");
    }
}

#[test]
fn an_inserted_message_is_marked_from_brace_to_brace() {
    let message = |role, text| json!({"role": role, "content": text});
    let messages = vec![message("user", "One"), message("user", "Two")];
    for (index, role) in [(0, "system"), (1, "user"), (2, "user")] {
        let mut longer = messages.clone();
        longer.insert(index, message(role, "New"));
        let diff = json(Some(&json!({"messages": messages})), Some(&json!({"messages": longer})));
        let role = format!("∅ | \"role\": \"{role}\"");
        assert_eq!(shown(&diff), ["∅ | {", &role, "∅ | \"content\":", "∅ | New", "∅ | }"]);
    }
}

#[test]
fn encoded_data_is_one_short_line() {
    let image = |last| json!({"url": format!("data:image/png;base64,{}{last}", "iVB0".repeat(5000))});
    let diff = json(Some(&image('A')), Some(&image('B')));
    let line = changed_rows(&diff).next().unwrap().right.as_ref().unwrap().text();
    assert!(line.starts_with("\"url\": <image/png data URL, 20.0 kB, sha256 ") && line.len() < 70, "{line}");

    let letters = json!({"data": "A".repeat(400), "content": "a".repeat(400)});
    let [_, lines] = rebuild(&json(None, Some(&letters)));
    assert!(lines[1].2.starts_with("\"data\": <base64, 0.4 kB"));
    assert_eq!(lines[3].2, "a".repeat(400));
}

#[test]
fn a_hunk_says_where_it_is() {
    let request = json!({
        "instructions": "a", "temperature": 1, "reasoning": {"effort": "low"},
        "messages": [{"role": "system", "content": "b"}, {"role": "user", "content": "c"},
            {"role": "tool", "content": "d"}, {"role": "user", "content": "e"}],
        "tools": [{"type": "function", "function": {"name": "get_weather", "description": "f"}}],
    });
    for (pointer, place) in [
        ("/instructions", "Instructions"),
        ("/temperature", "temperature"),
        ("/reasoning/effort", "reasoning.effort"),
        ("/messages/0/content", "System message"),
        ("/messages/2/content", "Tool result 1"),
        ("/messages/3/content", "User message 2"),
        ("/tools/0/function/description", "Tool get_weather"),
    ] {
        let mut changed = request.clone();
        *changed.pointer_mut(pointer).unwrap() = "other".into();
        assert_eq!(hunks(&json(Some(&request), Some(&changed))).next().unwrap().place, place);
    }
}

#[test]
fn scattered_edits_in_a_megabyte_are_found_one_by_one() {
    let left = numbered(18_000);
    let mut right = left.clone();
    right.iter_mut().step_by(60).for_each(|line| *line = line.replace("evidence", "sources"));
    for separator in ["\n", " "] {
        let diff = text(&left.join(separator), &right.join(separator));
        let spans = changed_rows(&diff).flat_map(|row| &row.right.as_ref().unwrap().spans);
        let marked: Vec<_> = spans.filter(|span| span.changed).map(|span| span.text.as_str()).collect();
        assert_eq!(marked, ["sources"; 300]);
    }
}

#[test]
fn unrelated_megabytes_are_shown_whole() {
    let left = numbered(18_000).join("\n");
    let right: String = left.chars().rev().collect();
    assert!(rebuild_text(&text(&left, &right)) == [left, right]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn both_texts_can_be_rebuilt(left in arbitrary_text(500), right in arbitrary_text(500)) {
        prop_assert_eq!(rebuild_text(&text(&left, &right)), [left, right]);
    }

    #[test]
    fn both_documents_can_be_rebuilt(left in arbitrary_json(), right in arbitrary_json()) {
        let diff = json(Some(&left), Some(&right));
        let written = [&left, &right].map(|document| {
            let lines = lines::of_json(document).into_iter();
            lines.map(|line| (line.indent, line.kind, line.text.into_owned())).collect::<Vec<_>>()
        });
        prop_assert_eq!(rebuild(&diff), written);
        prop_assert!(left == right || diff.added + diff.removed > 0);
    }

    #[test]
    fn an_insertion_at_the_top_marks_only_that_line(body in arbitrary_text(500)) {
        let diff = text(&format!("{body}."), &format!("A new first line\n{body}."));
        prop_assert_eq!(shown(&diff), ["∅ | A new first line"]);
    }

    #[test]
    fn unmarked_words_are_the_same_on_both_sides(left in arbitrary_text(30), right in arbitrary_text(30)) {
        for row in changed_rows(&text(&left, &right)) {
            let (Some(left), Some(right)) = (&row.left, &row.right) else { continue };
            if left.spans.iter().chain(&right.spans).any(|span| span.changed) {
                let [left, right] = [left, right].map(|line| {
                    line.spans.iter().filter(|span| !span.changed).map(|span| &*span.text).collect::<String>()
                });
                prop_assert_eq!(left, right);
            }
        }
    }
}

#[test]
fn a_range_that_changes_sides_quotes_what_the_unified_layout_has_between_its_ends() {
    use assay_model::experiments::{DiffSide::*, LineRef};
    let sides = super::Sides::of_text("top\nold a\nold b\nold c\nend", "top\nnew a\nnew b\nnew c\nend");
    for (one, other, before, after) in [
        ((Left, 4), (Right, 2), "old c", "new a"),
        ((Right, 3), (Left, 3), "old b\nold c", "new a\nnew b"),
        ((Right, 1), (Left, 3), "top\nold a\nold b", "top"),
        ((Right, 3), (Right, 5), "old b\nold c\nend", "new b\nnew c\nend"),
    ] {
        let [one, other] = [one, other].map(|(side, number)| LineRef { side, number });
        let quote = sides.quote(one, other).unwrap();
        assert_eq!((&*quote.before, &*quote.after), (before, after));
    }
}
