//! Langfuse, LiteLLM and Bifrost.

use super::*;

fn generation(more: Value) -> Value {
    with(
        json!({"id": "g1", "traceId": "t1", "type": "GENERATION", "startTime": "2027-01-02T10:00:00Z"}),
        more,
    )
}

fn expected() -> Value {
    json!({"model": "gpt-4o", "temperature": 0.2, "messages": tool_turns(), "tools": tools()})
}

fn said() -> Value {
    json!({"role": "assistant", "content": "It shipped."})
}

#[test]
fn every_langfuse_export_gives_the_same_request() {
    let input = json!({"tools": tools(), "messages": tool_turns()});
    let settings = json!({"temperature": "0.2", "max_tokens": "Infinity", "seed": null});
    let row =
        generation(json!({"model": "gpt-4o", "modelParameters": settings, "input": input, "output": said()}));
    let span = generation(json!({"id": "s1", "type": "SPAN", "input": {"question": "private"}}));
    let twice = |value: &Value| Value::from(value.to_string()).to_string();
    for export in [
        json!({"data": [span, row], "meta": {"page": 1}}),
        json!({"data": [generation(json!({"providedModelName": "gpt-4o", "modelParameters": settings, "input": input.to_string(), "output": said().to_string()}))]}),
        json!({"trace_id": "t1", "type": "GENERATION", "provided_model_name": "gpt-4o", "model_parameters": settings.to_string(), "input": twice(&input), "output": "It shipped."}),
        json!({"id": "t1", "htmlPath": "/t1", "input": "private", "observations": [row, span]}),
        json!({"trace": {"input": "private", "observations": [span, row]}}),
    ] {
        let imported = imported(&export);
        assert_eq!((imported.format, &imported.request), (ImportFormat::Langfuse, &expected()), "{export}");
        assert_eq!(answer(&imported), "It shipped.");
        assert_noted(&imported, "were left out: max_tokens.");
        assert!(!imported.original.contains("private"));
    }
}

#[test]
fn a_langfuse_csv_is_read_as_a_spreadsheet_saved_it() {
    let quoted = |value: Value| format!("\"{}\"", value.to_string().replace('"', "\"\""));
    let input = quoted(json!({"messages": tool_turns(), "tools": tools()}));
    let cells = ["g1", "GENERATION", "gpt-4o", &quoted(json!({"temperature": 0.2})), &input, &quoted(said())];
    for (separator, above, header) in [
        (",", "", "id,type,model,modelParameters,input,output"),
        (";", "\u{feff}Export, January\r\n;;;;;\r\n", "ID;Type;Model;Model Parameters; Input ;OUTPUT"),
        ("\t", "\n", "id\ttype\tprovided_model_name\tmodel_parameters\tinput\toutput"),
    ] {
        let (row, span, empty) =
            (cells.join(separator), ["s1", "SPAN", "", "", "", ""].join(separator), separator.repeat(5));
        let imported =
            entry(&format!("{above}{header}\r\n{span}\r\n{empty}\r\n{row}\r\n\r\n"), None, "g1").unwrap();
        assert_eq!((&imported.request, answer(&imported).as_str()), (&expected(), "It shipped."));
    }
    assert_refused("id,type,input\ng1,GENERATION", "line 2 of the CSV has 2 cells, but the header has 3");
    assert_refused("type,input,Input\n", "two columns named `input`");
}

#[test]
fn a_frameworks_messages_become_chat_messages() {
    let [system, user] = [&tool_turns()[0], &tool_turns()[1]].map(Value::clone);
    let langchain = json!([
        system,
        {"type": "human", "content": "Where is order 7?", "id": "m1"},
        {"role": "assistant", "content": null, "additional_kwargs": {}, "tool_calls": [{"id": "c1", "name": "track", "args": {"n": 7}}]},
        tool_turns()[3],
        {"role": "tool", "content": tools()[0]},
    ]);
    let ai_sdk = json!({"tools": [with(json!({"type": "function"}), tools()[0]["function"].clone())], "messages": [
        system,
        user,
        {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "track", "input": {"n": 7}}]},
        {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c1", "result": "shipped"}]},
    ]});
    for input in [langchain, ai_sdk] {
        let imported = imported(&generation(
            json!({"model": "gpt-4o", "modelParameters": {"temperature": 0.2}, "input": input}),
        ));
        assert_eq!(imported.request, expected());
        assert_noted(&imported, "holds no response");
    }
}

#[test]
fn any_logged_answer_reaches_the_response_diff() {
    for (output, text) in [
        (json!("42"), "42"),
        (json!(r#"{"content": 1.50}"#), r#"{"content": 1.50}"#),
        (json!([said()]), "It shipped."),
        (completion("Whole"), "Whole"),
        (
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Item"}]}),
            "Item",
        ),
        (json!([{"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}]), "f{}"),
        (
            json!([{"type": "text", "text": "A "}, {"type": "tool_use", "id": "c", "name": "f", "input": {}}]),
            "A f{}",
        ),
        (
            json!({"role": "assistant", "content": "", "tool_calls": [{"id": "c", "name": "f", "args": {}}]}),
            "f{}",
        ),
    ] {
        assert_eq!(answer(&imported(&generation(json!({"input": chat(), "output": output})))), text);
    }
}

#[test]
fn what_langfuse_left_out_is_named() {
    assert_refused(generation(json!({"input": null})), "`fields=core,basic,io,model`");
    assert_refused(generation(json!({"input": {"question": "Hi"}})), "an object with the keys question");
    assert_refused(generation(json!({"type": "SPAN"})), "no observation of the type GENERATION");
    assert_refused(
        json!({"htmlPath": "/t", "input": "Hi", "observations": ["g1"]}),
        "trace without its observations",
    );
    assert_refused(generation(json!({"input": r#"{"messages": [{"ro"#})), "`input` is not valid JSON: EOF");
    assert_noted(
        &imported(&generation(json!({"input": "Hi", "modelParameters": "{oops"}))),
        "not a JSON object",
    );
    let media = generation(
        json!({"input": [{"role": "user", "content": "@@@langfuseMedia:type=image/png|id=1@@@"}]}),
    );
    assert_noted(&imported(&media), "keeps the request's images or files apart");
}

fn payload(more: Value) -> Value {
    with(
        json!({"id": "c1", "call_type": "acompletion", "startTime": 1_800_000_000.5, "model": "gpt-4o"}),
        more,
    )
}

#[test]
fn litellm_is_read_wrapped_bare_or_from_a_spend_log() {
    let settings = json!({"extra_body": {"temperature": 0.2}, "tools": tools(), "max_retries": 2});
    let bare = payload(
        json!({"messages": tool_turns(), "model_parameters": settings, "response": completion("It shipped.")}),
    );
    let received = with(expected(), json!({"metadata": {"team": "a"}, "litellm_call_id": "1"}));
    let spend = payload(
        json!({"messages": "{}", "proxy_server_request": received.to_string(), "response": completion("It shipped.").to_string()}),
    );
    for log in [
        json!({"model": "alias", "messages": [], "standard_logging_object": bare}),
        bare,
        json!({"data": [spend]}),
    ] {
        let imported = imported(&log);
        assert_eq!((imported.format, &imported.request), (ImportFormat::LiteLlm, &expected()));
        assert_eq!(answer(&imported), "It shipped.");
    }
    let responses =
        payload(json!({"messages": chat()["messages"], "model_parameters": {"instructions": "Be brief."}}));
    assert_eq!(imported(&responses).protocol, Protocol::Responses);
}

#[test]
fn what_litellm_withheld_is_named() {
    assert_refused(
        payload(json!({"messages": [{"role": "user", "content": "redacted-by-litellm"}]})),
        "`turn_off_message_logging`",
    );
    assert_refused(
        payload(json!({"messages": {}, "proxy_server_request": {}})),
        "`store_prompts_in_spend_logs`",
    );
    assert_refused(payload(json!({"call_type": "aembedding", "messages": "Hi"})), "a call for embedding");
    let withheld =
        imported(&payload(json!({"messages": "Hi", "response": completion("redacted-by-litellm")})));
    assert_eq!(withheld.response, None);
    assert_noted(&withheld, "redacted the response");
    let failed = imported(&payload(json!({"messages": "Hi", "response": {}, "error_str": "overloaded"})));
    assert!(failed.response.unwrap().contains("overloaded"));
}

#[test]
fn bifrost_is_read_from_its_history_or_else_its_raw_bodies() {
    let log = |more| {
        with(
            json!({"id": "b1", "provider": "openai", "model": "gpt-4o", "fallback_index": 0, "raw_request": ""}),
            more,
        )
    };
    let chat = log(
        json!({"input_history": tool_turns(), "params": {"temperature": 0.2}, "tools": tools(), "output_message": said()}),
    );
    let raw = log(
        json!({"raw_request": expected().to_string(), "raw_response": completion("It shipped.").to_string()}),
    );
    for export in [json!({"logs": [chat], "pagination": {}}), raw] {
        let imported = imported(&export);
        assert_eq!((imported.format, &imported.request), (ImportFormat::Bifrost, &expected()));
        assert_eq!(answer(&imported), "It shipped.");
    }
    let output = json!([{"type": "message", "role": "assistant", "content": "Items"}]);
    let items = imported(&log(
        json!({"responses_input_history": [{"role": "user", "content": "Hi"}], "responses_output": output}),
    ));
    assert_eq!((items.protocol, answer(&items).as_str()), (Protocol::Responses, "Items"));
    assert_refused(log(json!({"content_summary": "Where is"})), "at most a preview");
}

#[test]
fn a_traced_functions_messages_and_anthropics_system_prompt_are_put_in_their_places() {
    let generation =
        |input: Value| imported(&json!({"type": "GENERATION", "model": "gpt-4o", "input": input}));
    let arguments = json!({"args": [], "kwargs": {"messages": chat()["messages"], "customer": 7}});
    assert_eq!(generation(arguments).request, chat());

    let result =
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]});
    let rebuilt = generation(json!([{"role": "system", "content": "Be brief."}, result]));
    assert_eq!(rebuilt.request, json!({"model": "gpt-4o", "messages": [result], "system": "Be brief."}));
}

#[test]
fn traces_from_tempo_and_jaeger_are_read() {
    let messages = json!([{"role": "user", "parts": [{"type": "text", "content": "Hello"}]}]).to_string();
    let pairs = [("gen_ai.request.model", "gpt-4o"), ("gen_ai.input.messages", &messages)];
    let attributes = pairs.map(|(key, value)| json!({"key": key, "value": {"stringValue": value}}));
    let tags = pairs.map(|(key, value)| json!({"key": key, "type": "string", "value": value}));
    let tempo =
        json!({"batches": [{"scopeSpans": [{"spans": [{"spanId": "b", "attributes": attributes}]}]}]});
    let jaeger = json!({"data": [{"traceID": "a", "spans": [{"spanID": "b", "tags": tags}]}]});
    assert_eq!([imported(&tempo).request, imported(&jaeger).request], [chat(), chat()]);
}

#[test]
fn commands_in_other_quoting_are_refused_by_name() {
    for (command, cause) in [
        ("curl.exe https://example.com `\n  -d \"{`\"model`\": 1}\"", "PowerShell"),
        ("curl https://example.com \\\n-d '{'model': 'm'}'", "Python dictionary"),
    ] {
        let message = read(command, None, &ImportOptions::default()).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}
