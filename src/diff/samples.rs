//! Generated texts and documents for property tests. Few distinct pieces make them overlap often.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::Value;

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn arbitrary_text(most_pieces: usize) -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a",
        "the ",
        "answer ",
        "brief",
        " ",
        ". ",
        "\n",
        "\n",
        "\n",
        "\r\n",
        "\r",
        "请",
        "回答",
        "カナ",
        "\u{301}",
        "👩‍🔬",
        "🇳",
        "3",
        "'",
        "}",
    ];
    vec(select(PIECES), 0..most_pieces).prop_map(|pieces| pieces.concat())
}

pub fn arbitrary_json() -> impl Strategy<Value = Value> {
    let scalars = select(&["null", "true", "1", "1.0", "\"1\"", "12345678901234567890123"][..]);
    let leaf = prop_oneof![
        scalars.prop_map(|text| serde_json::from_str(text).unwrap()),
        arbitrary_text(12).prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        let key = select(&["content", "role", "0", "-", "", "a/b~"][..]);
        prop_oneof![
            vec(inner.clone(), 0..6).prop_map(Value::from),
            vec((key, inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}
