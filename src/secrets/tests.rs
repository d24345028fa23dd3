use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{report::*, *};

/// Keys are put together here, so that the repository holds nothing shaped like one.
fn key(prefix: &str, length: usize) -> String {
    prefix.chars().chain("q7Zr2Lm9Vb4Kd8Tn".chars().cycle().take(length)).collect()
}

fn private_key(ending: &str) -> String {
    format!(
        "-----BEGIN RSA {0}-----\n{1}\n{1}\n{2}",
        "PRIVATE KEY",
        key("", 64),
        ending.replace("{}", "PRIVATE KEY")
    )
}

fn samples() -> Vec<(&'static str, String)> {
    vec![
        ("private key", private_key("AB==\n-----END RSA {}-----")),
        ("AWS access key ID", key("AKIA", 16).to_uppercase()),
        ("GitHub token", key("ghp_", 36)),
        ("GitHub token", key("github_pat_", 82)),
        ("GitLab token", key("glpat-", 20)),
        ("OpenAI API key", key("sk-proj-", 120)),
        ("Anthropic API key", key("sk-ant-api03-", 95)),
        ("OpenRouter API key", key("sk-or-v1-", 64)),
        ("Groq API key", key("gsk_", 52)),
        ("xAI API key", key("xai-", 80)),
        ("Replicate token", key("r8_", 37)),
        ("Perplexity API key", key("pplx-", 48)),
        ("Google API key", key("AIza", 35)),
        ("Slack token", key("xoxb-1-", 40)),
        ("Stripe live key", key("sk_live_", 24)),
        ("npm token", key("npm_", 36)),
        ("Hugging Face token", key("hf_", 34)),
        ("Telegram bot token", key("123456789:AA", 33)),
        ("Assay API key", format!("assay_{}", "09af".repeat(16))),
        ("API key", key("sk-", 32)),
        ("API key", key("sk-", 200)),
        ("JSON Web Token", [key("eyJ", 20), key("eyJ", 30), key("", 43)].join(".")),
    ]
}

#[test]
fn each_kind_is_found_once_and_redacted_whole() {
    for (kind, secret) in samples() {
        for (before, after) in [("", ""), ("密钥是", "，谢谢"), ("token = \"", "\""), ("line\\n", "\\n")]
        {
            let text = format!("{before}{secret}{after}");
            let report = scan_text(&text);
            assert_eq!((report.high, report.heuristic, report.types), (1, 0, vec![kind]), "{text}");
            assert_eq!(redact_text(&text), format!("{before}{REDACTED}{after}"));
        }
    }
}

#[test]
fn only_the_password_of_a_url_is_redacted() {
    let text = format!("postgres://app:{}@db.invalid/main", key("p@", 8));
    assert_eq!(redact_text(&text), "postgres://app:[REDACTED]@db.invalid/main");
}

#[test]
fn a_private_key_without_its_last_line_is_redacted() {
    assert_eq!(redact_text(&private_key("That is all.")), "[REDACTED]\nThat is all.");
}

#[test]
fn lookalikes_are_ignored() {
    for text in [
        key("sk-", 31),
        key("sk-", 201),
        key("task-", 40),
        key("sk_test_", 24),
        format!("sk-{}", "abcd".repeat(10)),
        format!("sk-proj-{}", "x".repeat(40)),
        format!("AKIA{}EXAMPLE", "IOSFODNN7"),
        format!("data:image/png;base64,AAAA/{}/AAAA", key("AIza", 35)),
        format!("auth: {}", key("sha512-", 86)),
        key("monkey = ", 20),
        key("token = ", 11),
        "sk-learn-is-a-library-for-machine-learning-101".to_owned(),
        "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----".to_owned(),
        "postgres://user:password@host/db redis://:${PASSWORD}@host https://host:8080/a@b".to_owned(),
        "token: 123e4567-e89b-12d3-a456-426614174000".to_owned(),
        "key = process.env.OPENAI_KEY_2, secret=$S3_BUCKET_NAME_1, api_key=your-api-key-123".to_owned(),
        "password: a1a1a1a1a1a1a1a1, secret: onlylettersinthisvalue".to_owned(),
    ] {
        assert_eq!(scan_text(&text), Report::default(), "{text}");
    }
}

#[test]
fn heuristic_findings_are_counted_and_never_redacted() {
    for start in
        ["DB_PASSWORD=", "accessToken: '", "\"x-api-key\": \"", "Authorization: Bearer ", "密码password="]
    {
        let text = key(start, 12);
        assert_eq!((scan_text(&text).heuristic, scan_text(&text).high), (1, 0), "{text}");
        assert!(matches!(redact_text(&text), Cow::Borrowed(_)));
    }
}

#[test]
fn high_confidence_findings_come_first() {
    let report = scan(&json!({"token": key("", 16), "a/b": [0, key("ghp_", 36)]}));
    assert_eq!(report.types, ["GitHub token", "possible secret"]);
    assert_eq!(report.paths, ["/a~1b/1", "/token"]);
    let many = scan(&json!(vec![key("ghp_", 36); 30]));
    assert_eq!((many.high, many.paths.len(), many.incomplete), (30, MAX_PATHS, false));
}

#[test]
fn a_scan_past_any_limit_is_incomplete() {
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!([inner]));
    let findings = |count| json!(format!("{} ", key("hf_", 34)).repeat(count));
    for (within, beyond) in [
        (json!("é".repeat(MAX_STRING_BYTES / 2)), json!(["a", "é".repeat(MAX_STRING_BYTES / 2)])),
        (json!(vec![0; MAX_NODES - 1]), json!(vec![0; MAX_NODES])),
        (nested(MAX_DEPTH), nested(MAX_DEPTH + 1)),
        (findings(MAX_FINDINGS_PER_STRING), findings(MAX_FINDINGS_PER_STRING + 1)),
    ] {
        assert!(!scan(&within).incomplete);
        assert!(scan(&beyond).incomplete);
    }
}

#[test]
fn an_image_does_not_use_up_the_limit() {
    let image = format!("data:image/png;base64,{}", "A".repeat(MAX_STRING_BYTES + 1));
    let report = scan(&json!([image, key("ghp_", 36)]));
    assert_eq!((report.high, report.incomplete), (1, false));
}

#[test]
fn a_credential_is_refused_without_being_repeated() {
    let (token, plain) = (key("ghp_", 36), key("", 10));
    let add = |path: &str, value: Value| json!([{"op": "add", "path": path, "value": value}]);
    for (patch, place) in [
        (add("/system", json!(format!("Use {token}."))), "(GitHub token) at /0/value"),
        (add("/metadata", json!({&token: 1})), "at /0/value/[REDACTED]"),
        (add("/api_key", json!(plain)), "(a value for `api_key`) at /0/value"),
        (add("/headers/Authorization", json!([format!("Bearer {plain}")])), "at /0/value/0"),
        (add("/headers", json!({"Cookie": format!("a={plain}; b=2")})), "at /0/value/Cookie"),
        (add("/headers", json!([{"name": "X-Api-Key", "value": plain}])), "at /0/value/0/value"),
        (add("/system", json!([vec![0; MAX_NODES], " ".repeat(MAX_STRING_BYTES) + &token])), "at /0/value/1"),
    ] {
        let message = refuse_credentials(&patch, "the patch").unwrap_err().message;
        assert!(
            message.starts_with("the patch carries a credential") && message.contains(place),
            "{message}"
        );
        assert!(!message.contains(&plain), "{message}");
    }
}

#[test]
fn a_credentials_name_alone_is_no_credential() {
    for value in [
        json!({"properties": {"api_key": {"type": "string", "description": "v2-key"}}, "required": ["api_key"]}),
        json!([{"op": "remove", "path": "/api_key"}, {"op": "move", "from": "/a1/b2/c3", "path": "/api_key"}]),
        json!({"api_key": "YOUR_API_KEY", "Authorization": "Bearer ${TOKEN}", "x-api-key": REDACTED}),
        json!({"authorization": "pending", "cookie": "chocolate", "prompt_cache_key": key("", 20)}),
    ] {
        assert_eq!(refuse_credentials(&value, "the patch"), Ok(()), "{value}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_key_is_redacted_from_any_surroundings(
        before in "(key|=|:|;base64,|sk-|://|@|\\PC){0,12}",
        after in "(key|=|:|;base64,|sk-|://|@|\\PC){0,12}",
        (_, secret) in proptest::sample::select(samples()),
    ) {
        let text = format!("{before}中{secret}文{after}");
        prop_assert!(scan_text(&text).high >= 1);
        prop_assert!(!redact_text(&text).contains(&secret));
    }
}
