//! Templates and references, whatever text they are given.

use percent_encoding::percent_decode_str;
use proptest::{prelude::*, test_runner::RngSeed};
use url::Url;

use super::{resolve::locate, template};

const BASE: &str = "https://logs.example/api";
/// Rich in what URLs and templates give a meaning to.
const AWKWARD: &str = r"([./\\%?#&=;:@{} +]|\.\.|%2[eEfF]|\{ref\}|[a-c0-9é天]){1,8}";

#[test]
fn a_faulty_template_is_explained() {
    for (text, part) in [
        ("/{id}", "{id} is not a placeholder here; use one of: {ref}, {later}"),
        ("/{later}", "nothing gives a value for {later}"),
        ("/{ref", "write a literal one as {{ or }}"),
        ("/ref}", "write a literal one as {{ or }}"),
        (r#"?filter={"id":"{ref}"}"#, "write a literal one as {{ or }}"),
        ("/a\n/{ref}", "one line"),
        ("//other.example/{ref}", "no host"),
        ("https://other.example/{ref}", "no host"),
        ("/%2e%2E/{ref}", "lead out of it"),
        ("/{ref}?api_key=1", "named like a credential"),
        ("/{ref}?X-Amz-Signature=1", "named like a credential"),
    ] {
        let error = template::url_under(BASE, text, &[("ref", Some("1")), ("later", None)]).unwrap_err();
        assert!(error.message.contains(part), "{text}: {error}");
    }
}

#[test]
fn json_in_a_template_keeps_its_braces() {
    let url = template::url_under(BASE, r#"logs?filter={{"id":"{ref}"}}"#, &[("ref", Some("a b&c"))]);
    assert_eq!(url.unwrap(), "https://logs.example/api/logs?filter={%22id%22:%22a%20b%26c%22}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    })]

    #[test]
    fn escaped_text_and_values_come_through_literally(before in AWKWARD, value in AWKWARD, after in AWKWARD) {
        let escape = |text: &str| text.replace('{', "{{").replace('}', "}}");
        let text = format!("{}{{ref}}{}", escape(&before), escape(&after));
        prop_assert_eq!(template::text(&text, &[("ref", Some(&value))]).unwrap(), [before, value, after].concat());
    }

    #[test]
    fn any_template_stays_under_its_base_or_is_refused(path in AWKWARD, value in AWKWARD) {
        if let Ok(url) = template::url_under(BASE, &path, &[("ref", Some(&value))]) {
            let rest = url.strip_prefix(BASE);
            prop_assert!(rest.is_some_and(|rest| rest.starts_with(['/', '?'])), "{}", url);
        }
    }

    #[test]
    fn an_id_is_exactly_one_segment_and_one_parameter(id in AWKWARD) {
        prop_assume!(!id.contains("://") && !id.trim().is_empty());
        match locate(BASE, Some("/records/{ref}/raw?id={ref}"), &id) {
            Err(error) => prop_assert!(id.contains('.') && error.message.contains("lead out"), "{}", error),
            Ok(url) => {
                let url = Url::parse(&url).unwrap();
                let segments = url.path_segments().unwrap().map(|one| percent_decode_str(one).decode_utf8_lossy());
                prop_assert_eq!(Vec::from_iter(segments), ["api", "records", id.trim(), "raw"]);
                prop_assert_eq!(Vec::from_iter(url.query_pairs()), [("id".into(), id.trim().into())]);
                prop_assert_eq!((url.host_str(), url.fragment()), (Some("logs.example"), None));
            }
        }
    }
}
