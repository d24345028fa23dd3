use std::collections::BTreeSet;

use assay_model::diff::{Block, Line};
use proptest::{collection::vec, prelude::*};

use super::*;
use crate::diff::samples::{arbitrary_json, arbitrary_text, seeded};

fn group(edits: &[u32]) -> EditGroup {
    EditGroup { requirement: "Requirement".into(), edits: edits.to_vec(), ..EditGroup::default() }
}

fn edit(find: &str, replace: &str) -> Value {
    json!({"op": "replace-text", "path": "/instructions", "find": find, "replace": replace})
}

/// Each changed line as its sign, number and text.
fn changed_lines(diff: &Diff) -> Vec<String> {
    let hunks =
        diff.blocks.iter().filter_map(|block| if let Block::Hunk(hunk) = block { Some(hunk) } else { None });
    let show = |sign, line: &Option<Line>| {
        line.as_ref().map(|line| format!("{sign}{} {}", line.number, line.text()))
    };
    let rows = hunks.flat_map(|hunk| &hunk.rows).filter(|row| row.changed);
    rows.flat_map(|row| [show('-', &row.left), show('+', &row.right)]).flatten().collect()
}

/// The plain diff's changed lines, and each share's.
fn split_lines(source: &Value, patch: &[Value], groups: &[EditGroup]) -> (Vec<String>, Vec<Vec<String>>) {
    let changed = patch::apply(source, patch).unwrap();
    let sides = Sides::of_json(Some(source), Some(&changed));
    let diff = sides.compare();
    (
        changed_lines(&diff),
        shares(source, patch, groups, &sides, &diff).unwrap().iter().map(changed_lines).collect(),
    )
}

#[test]
fn each_group_shows_its_own_lines_under_the_plain_diffs_numbers() {
    let source = json!({"instructions": "one\ntwo\nthree", "input": [{"role": "user", "content": "Hi"}]});
    let patch = [
        edit("one", "zero\none"),
        edit("two", "two, kindly"),
        json!({"op": "add", "path": "/input/0", "value": {"role": "user", "content": "First"}}),
        edit("kindly", "warmly"),
        json!({"op": "add", "path": "/top_p", "value": 1}),
    ];
    let (_, shares) = split_lines(&source, &patch, &[group(&[0, 2]), group(&[1]), group(&[3])]);
    assert_eq!(
        shares[0],
        ["+3 zero", "+8 {", "+9 \"role\": \"user\"", "+10 \"content\":", "+11 First", "+12 }"]
    );
    assert_eq!(shares[1], ["-4 two", "+5 two, warmly"]);
    assert_eq!(shares[2], shares[1]);
    assert_eq!(shares[3], ["+19 \"top_p\": 1"]);
}

#[test]
fn groups_that_do_not_fit_the_patch_are_refused() {
    let source = json!({"instructions": "one\ntwo"});
    let patch = [edit("one", "1"), json!({"op": "test", "path": "/instructions", "value": "1\ntwo"})];
    let linked = |link: &str| EditGroup { sources: vec![link.into()], ..group(&[0]) };
    for (groups, cause) in [
        (vec![group(&[2])], "group 1: there is no edit 2; the patch's operations are numbered from 0 to 1"),
        (vec![group(&[0]), group(&[0])], "group 2: edit 0 is already in group 1"),
        (vec![group(&[])], "group 1: it has no edits"),
        (vec![group(&[0]), group(&[1])], "group 2: its edits leave no trace"),
        (
            vec![EditGroup { requirement: " ".into(), ..group(&[0]) }],
            "group 1: the requirement cannot be empty",
        ),
        (vec![linked("javascript:alert(1)")], "group 1: the source `javascript:alert(1)` is not an http"),
        (vec![linked("https://example.com/a?token=abc")], "group 1: a source link carries a credential"),
        (vec![group(&[0]); 51], "a candidate has at most 50 groups"),
    ] {
        let message = checked(&source, &patch, groups).unwrap_err().message;
        assert!(message.starts_with(cause), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn following_the_edits_gives_the_lines_of_the_result(
        before in arbitrary_json(), after in arbitrary_json(), text in arbitrary_text(30), other in arbitrary_text(4),
    ) {
        let source = json!({"input": before, "note": format!("{text}ANCHOR{other}{text}"), "empty": {}, "one": [1]});
        let mut target = source.clone();
        target["input"] = after;
        let mut patch = patch::derive(&source, &target);
        patch.extend([
            json!({"op": "replace-text", "path": "/note", "find": format!("ANCHOR{other}"), "replace": text}),
            json!({"op": "move", "from": "/one/0", "path": "/empty/moved"}),
            json!({"op": "copy", "from": "/input", "path": "/empty/copied"}),
            json!({"op": "move", "from": "/input", "path": "/note"}),
        ]);
        let mut blame = Blame::new(&source);
        patch::trace(&source, &patch, |_, document, touch| {
            blame.record(document, touch, 0);
            assert!(blame.is_at(document));
        })
        .unwrap();
    }

    #[test]
    fn the_groups_together_show_exactly_the_plain_diffs_changes(
        before in arbitrary_json(), after in arbitrary_json(), owners in vec(0..4_usize, 40),
    ) {
        let (source, target) = (json!({"input": before}), json!({"input": after}));
        let patch = patch::derive(&source, &target);
        let mut groups = vec![group(&[]); 3];
        for (edit, owner) in (0..patch.len() as u32).zip(owners) {
            groups.get_mut(owner).into_iter().for_each(|group| group.edits.push(edit));
        }
        let (plain, shares) = split_lines(&source, &patch, &groups);
        prop_assert_eq!(BTreeSet::from_iter(shares.concat()), BTreeSet::from_iter(plain));
    }
}
