use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const URL: &str = "https://a.invalid/v1/chat/completions";

fn command(text: &str) -> Imported {
    read(text, None, &ImportOptions::default()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[test]
fn a_command_is_read_however_it_was_copied() {
    let (body, pretty) = (chat().to_string(), format!("{:#}", chat()));
    let escaped = body.replace('"', "\\\"");
    for text in [
        format!("curl {URL} \\\n  -H \"Authorization: Bearer $KEY\" \\ \r\n  -d '{pretty}'\n"),
        format!(
            "Here's the call:\n```bash\n$ curl -sSX POST --url {URL} --json '{body}' | jq .\n```\nIt's slow."
        ),
        format!("# it's a comment\nexport KEY=abc\nA=1 /usr/bin/curl -sd'{body}' {URL} > out.json 2>&1"),
        format!("curl {URL} \\ -H 'a: b' \\ --data-binary=\"{escaped}\""),
        format!("curl {URL} -d @- <<'END' | jq\n{pretty}\nEND\necho done"),
        format!("cat <<-END | curl {URL} --data @-\n\t{pretty}\n\tEND"),
        format!("echo '{body}' |\n curl {URL} -d @-"),
        format!("curl {URL} -d @- <<< '{body}'"),
        format!("curl {URL} -d \"$(cat <<EOF\n{pretty}\nEOF\n)\""),
        format!("curl.exe {URL} `\n  -d '{body}'"),
        format!("C:\\work>curl {URL} ^\r\n  -H \"a: b\" ^\r\n  -d \"{escaped}\""),
        format!("curl '{URL}/../models' ;\ncurl '{URL}' --data-raw '{body}' ;\n"),
    ] {
        let imported = command(&text);
        assert_eq!((imported.format, &imported.request), (ImportFormat::Curl, &chat()), "{text}");
        assert!(imported.original.contains(&format!("\"{URL}\"")), "{}", imported.original);
    }
}

#[test]
fn a_shell_variable_stays_as_written_and_is_noted() {
    let imported = command(
        r#"curl "$BASE/v1/messages" -d '{"model": "'"$MODEL"'", "messages": [{"role": "user", "content": "$5 for '${ITEM}'"}]}'"#,
    );
    assert_eq!(imported.request["messages"][0]["content"], "$5 for ${ITEM}");
    assert_eq!(imported.protocol, Protocol::Messages);
    assert_noted(&imported, "as they were written: $ITEM, $MODEL.");
}

#[test]
fn a_command_without_a_readable_body_says_why() {
    for (options, cause) in [
        ("-d @/etc/request.json", "the file `/etc/request.json`, which Assay does not open"),
        ("-d @-", "from another program"),
        ("-d \"$(cat request.json)\"", "runs no shell, so write the value of $(…)"),
        ("-d '{\"max_tokens\": '$LIMIT'}'", "the value of $LIMIT"),
        ("-F file=@a.mp3", "sends no JSON body"),
        ("-d a=1 -d b=2", "several data options"),
        ("-d a=1", "body is not valid JSON"),
        ("\\\n -d '{\"input\": \"Hi", "the quote on line 2 of the command is never closed"),
        ("-d @- <<END\n{}", "the here-document on line 1"),
    ] {
        assert_refused(format!("curl {URL} {options}"), cause);
    }
}

#[test]
fn several_commands_are_entries() {
    let text = format!("curl {URL} -d '{}' ;\ncurl {URL} -d @a.json", chat());
    let problems: Vec<bool> =
        listing(&text, json!({})).entries.iter().map(|entry| entry.problem.is_some()).collect();
    assert_eq!(problems, [false, true]);
    assert_eq!(entry(&text, None, "1").unwrap().request, chat());
}

/// `$'…'`, with everything but plain ASCII as UTF-16 units or, as Firefox does, Latin-1 bytes.
fn with_escapes(body: &str) -> String {
    let units = body.encode_utf16().map(|unit| match unit {
        0x21 => "\\041".to_owned(),
        0x27 | 0x5c => format!("\\{}", unit as u8 as char),
        0x20..0x7f => (unit as u8 as char).to_string(),
        0xe9 => "\\xe9".to_owned(),
        _ => format!("\\u{unit:04x}"),
    });
    format!("$'{}'", units.collect::<String>())
}

/// As a browser quotes for cmd.
fn with_carets(body: &str) -> String {
    let escaped = body.replace('\\', "\\\\").replace('"', "\\\"");
    let characters = escaped.chars().map(|character| match character {
        '\n' => "^\n\n".to_owned(),
        plain if plain.is_ascii_alphanumeric() || " _-:=+~'/.,?;()*`".contains(plain) => plain.to_string(),
        other => format!("^{other}"),
    });
    format!("^\"{}^\"", characters.collect::<String>())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_prompt_survives_any_quoting(prompt in r#"(['"\\\n$`^%!&|;#é😀 ]|\$\(|<<|```|curl |\PC){0,30}"#) {
        let request = json!({"model": "m", "messages": [{"role": "user", "content": prompt}]});
        let body = format!("{request:#}");
        let expandable = body.replace('\\', "\\\\").replace('$', "\\$").replace('`', "\\`");
        for text in [
            format!("curl {URL} -d {}", shlex::try_quote(&body).unwrap()),
            format!("curl {URL} -d '{}'", body.replace('\'', "'\\''")),
            format!("curl {URL} -d \"{}\"", expandable.replace('"', "\\\"")),
            format!("curl {URL} --data-raw {}", with_escapes(&body)),
            format!("curl {URL} -d @- <<'END'\n{body}\nEND"),
            format!("curl {URL} -d @- <<END\n{expandable}\nEND"),
            format!("curl ^\"{URL}^\" ^\n  --data-raw {}", with_carets(&body)),
        ] {
            prop_assert_eq!(&command(&text).request, &request, "{}", text);
        }
    }

    #[test]
    fn broken_shell_text_is_refused_without_a_panic(text in r#"(['"\\\n$`^|;&(){}é@ -]|<<|\$\(cat <<|-d |\\u|\\x|END|curl ){0,30}"#) {
        let text = format!("curl {text}");
        prop_assert!(read(&text, None, &ImportOptions::default()).is_err());
    }
}
