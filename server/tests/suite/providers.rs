//! Providers, their keys, and their models' prices.

use std::os::unix::fs::PermissionsExt;

use assay_model::{conversation::Protocol, operations::prelude::*};
use serde_json::json;

use crate::support::*;

fn keyed(app: &TestApp, name: &str, key: &str) -> CreateProvider {
    CreateProvider {
        name: name.into(),
        settings: ProviderSettings::at(&app.simulator.base_url()),
        api_key: Some(secret(key)),
    }
}

#[tokio::test]
async fn every_preset_can_be_added_and_local_ones_cost_nothing() {
    let app = TestApp::plain().await;
    let presets = app.ok(ListPresets {}).await;
    assert_eq!(presets.len(), 13);
    for preset in presets {
        let added = app
            .ok(CreateProvider { name: preset.name.clone(), settings: preset.settings(), api_key: None })
            .await;
        assert_eq!(added.settings, preset.settings());
    }
    let prices = async |model: &str| app.ok(GetModel { id: model.parse().unwrap() }).await.prices;
    assert_eq!(prices("ollama:llama3:8b").await, Some(Prices::default()));
    assert_eq!(prices("openai:gpt-4o").await.unwrap().output.exact(), "10");
    assert_eq!(prices("openai:not-a-known-model").await, None);
}

#[tokio::test]
async fn bad_settings_name_their_field_and_never_quote_a_key() {
    let app = TestApp::plain().await;
    let key = fake_key();
    let at = |url: &str| ProviderSettings::at(url);
    for (name, settings, field) in [
        ("../up", at("http://localhost"), "name"),
        ("simulator", at("http://localhost"), "name"),
        ("SIM", at("http://localhost"), "name"),
        ("new", at("localhost:8080"), "base_url"),
        ("new", at(&format!("https://api.example.com/v1?key={key}")), "base_url"),
        ("new", at(&format!("https://user:{key}@api.example.com")), "base_url"),
        ("new", ProviderSettings { api_key_env: Some(key.clone()), ..at("http://localhost") }, "api_key_env"),
        (
            "new",
            ProviderSettings { api_key_env: Some("ASSAY_DATABASE_URL".into()), ..at("http://localhost") },
            "api_key_env",
        ),
        ("new", ProviderSettings { max_concurrency: Some(0), ..at("http://localhost") }, "max_concurrency"),
    ] {
        let error =
            app.call(CreateProvider { name: name.into(), settings, api_key: None }).await.unwrap_err();
        assert_eq!(error.field.as_deref(), Some(field), "{error}");
        assert!(!error.message.contains(&key));
    }
    let pasted_endpoint = app.add_provider("new", |settings| settings.base_url += "/chat/completions/").await;
    assert_eq!(pasted_endpoint.settings.base_url, app.simulator.base_url());
}

#[tokio::test]
async fn a_missing_key_variable_is_named_before_anything_starts() {
    let app = TestApp::plain().await;
    let provider = app
        .add_provider("keyed", |settings| settings.api_key_env = Some("A_KEY_THAT_IS_NOT_SET".into()))
        .await;
    assert_eq!(provider.key, KeyState::Missing);
    assert_has(&app.refusal(TestProvider { name: "keyed".into() }).await, "A_KEY_THAT_IS_NOT_SET");
    assert_has(
        &app.refusal(StartReplay(on(app.import(chat("Hi")).await, "keyed:echo"))).await,
        "A_KEY_THAT_IS_NOT_SET",
    );
    assert_eq!((app.simulator.request_count(), app.count("jobs").await), (0, 0));
}

#[tokio::test]
async fn a_pasted_key_lives_in_one_private_file_even_when_the_provider_echoes_it() {
    let key = fake_key();
    let rules = json!([{"model": "echoes", "status": 400, "message": format!("Bad key: {key}")}, {"model": "says", "text": format!("It is {key}")}]);
    let app = TestApp::start(json!({"api_key": key, "rules": rules})).await;
    assert_eq!(app.ok(keyed(&app, "keyed", &format!(" {key}\n"))).await.key, KeyState::Pasted);
    assert_eq!(app.run_once(chat("Hi"), "keyed:echo").await.listing.state, RunState::Unscored);
    let run = app.run_once(chat("Hi"), "keyed:echoes").await;
    assert_has(run.listing.error.as_deref().unwrap(), "Bad key: [REDACTED]");
    assert!(!json!([run, app.ok(ListProviders {}).await]).to_string().contains(&key));

    let said = app.run_once(with(chat("Hi"), "stream", true), "keyed:says").await;
    assert_eq!(said.reply.unwrap().text(), "It is [REDACTED]");

    let holds_key = |file: &_| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(&key);
    let holders: Vec<_> = files_under(&app.workspace.path()).into_iter().filter(holds_key).collect();
    assert_eq!(holders, [app.workspace.path().join("keys/keyed")]);
    assert_eq!(holders[0].metadata().unwrap().permissions().mode() & 0o777, 0o600);
    app.ok(DeleteProvider { name: "keyed".into() }).await;
    assert!(!holders[0].exists());
}

#[tokio::test]
async fn a_key_follows_neither_a_redirect_nor_a_new_address() {
    let elsewhere = simulator(json!({})).await;
    let app = TestApp::start(
        json!({"rules": [{"redirect": format!("{}/chat/completions", elsewhere.base_url())}]}),
    )
    .await;
    let provider = app.ok(keyed(&app, "keyed", &fake_key())).await;
    assert_has(&app.run_once(chat("Hi"), "keyed:echo").await.listing.error.unwrap(), "redirects");

    let settings = ProviderSettings::at(&elsewhere.base_url());
    let moved = UpdateProvider { name: provider.name, revision: provider.revision, settings, api_key: None };
    assert_has(&app.refusal(moved.clone()).await, "paste it again");
    assert_eq!(elsewhere.request_count(), 0);

    let without_key = UpdateProvider { api_key: Some(secret("")), ..moved };
    assert_eq!(app.ok(without_key.clone()).await.key, KeyState::None);
    assert_has(&app.refusal(without_key).await, "has changed");
    app.run_once(chat("Hi"), "keyed:echo").await;
    assert!(!elsewhere.requests()[0].headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_connection_test_tells_a_good_key_from_a_bad_or_untested_one() {
    let app = TestApp::start(json!({"api_key": "the right key".replace(' ', "-")})).await;
    app.ok(keyed(&app, "right", "the-right-key")).await;
    app.ok(keyed(&app, "wrong", "the-wrong-key")).await;
    assert_eq!(app.ok(TestProvider { name: "right".into() }).await.caveat, None);
    assert_has(&app.refusal(TestProvider { name: "wrong".into() }).await, "check the key");

    let open = TestApp::plain().await;
    open.ok(keyed(&open, "any", "any-key")).await;
    assert_has(&open.ok(TestProvider { name: "any".into() }).await.caveat.unwrap(), "without a key");
}

#[tokio::test]
async fn discovery_reads_listed_prices_and_never_overwrites_an_edit() {
    let listed = json!({"id": "listed", "pricing": {"prompt": "0.000003", "completion": "0.000015"}, "top_provider": {"max_completion_tokens": 900}});
    let app = TestApp::start(json!({"models": [listed, {"id": "gpt-4o"}, {"id": "mystery"}]})).await;
    let discover = async || {
        let models = app.ok(DiscoverModels { name: "sim".into() }).await.models.into_iter();
        let models =
            models.filter(|model| ["listed", "gpt-4o", "mystery"].contains(&model.id.model.as_str()));
        json!(
            models
                .map(|model| json!([
                    model.prices.map(|prices| prices.input),
                    model.price_source,
                    model.max_output_tokens
                ]))
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(discover().await.to_string(), r#"[[2.5,"table",16384],[3,"provider",900],[null,null,null]]"#);

    app.set_prices("sim:listed", "1", "2", Some(900)).await;
    assert_eq!(discover().await[1].to_string(), r#"[1,"edited",900]"#);
    let stale =
        SetModel { id: "sim:listed".parse().unwrap(), revision: 0, prices: None, max_output_tokens: None };
    assert_has(&app.refusal(stale).await, "has changed");
}

#[tokio::test]
async fn discovery_follows_the_pages_of_a_messages_provider() {
    let models: Vec<_> = (0..1_200).map(|number| json!({"id": format!("model-{number}")})).collect();
    let app = TestApp::start(json!({"models": models})).await;
    app.add_provider("paged", |settings| settings.protocol = Protocol::Messages).await;
    let found = app.ok(DiscoverModels { name: "paged".into() }).await.models;
    assert_eq!(found.iter().filter(|model| model.id.model.starts_with("model-")).count(), 1_200);
}

#[tokio::test]
async fn a_providers_limits_hold_across_batches() {
    let app = TestApp::start(json!({"rules": [{"delay_ms": 30}]})).await;
    app.add_provider("narrow", |settings| settings.max_concurrency = Some(2)).await;
    let replay = Replay { repeats: Some(8), ..on(app.import(chat("Hi")).await, "narrow:echo") };
    tokio::join!(app.replay(replay.clone()), app.replay(replay.clone()));
    assert_eq!((app.simulator.request_count(), app.simulator.peak_in_flight()), (16, 2));

    // One call a minute: the second waits far longer than the first takes.
    app.add_provider("paced", |settings| settings.requests_per_minute = Some(1)).await;
    let id = app.ok(StartReplay(Replay { model: "paced:echo".parse().ok(), ..replay })).await.job.id;
    until(async || app.ok(GetJob { id }).await.done > 0).await;
    app.ok(CancelJob { id }).await;
    let counts = app.finished(id).await.counts;
    assert_eq!((counts.unscored, counts.pending, app.simulator.request_count()), (1, 7, 17));
}

#[tokio::test]
async fn a_key_of_no_known_shape_is_kept_out_of_whatever_is_stored() {
    let (app, key) = (TestApp::plain().await, "plain0key0without0shape");
    let add = async |name: &str, key| {
        let settings = ProviderSettings::at(&app.simulator.base_url());
        app.ok(CreateProvider { name: name.into(), settings, api_key: Some(secret(key)) }).await
    };
    add("keyed", key).await;
    add("lm-studio", "lm-studio").await;
    let experiment = app.import(chat(&format!("Is {key} the key of lm-studio?"))).await;
    let request = app.ok(GetSource { id: experiment }).await.request;
    assert_eq!(request, chat("Is [REDACTED] the key of lm-studio?"));
    app.ok(finish(experiment, ReviewKind::Comment, "Try lm-studio")).await;

    let patch = json!([{"op": "add", "path": "/user", "value": key}]);
    let observers = json!({"provider": "sim", "revision": 0, "observers": [{"name": "Logs", "headers": {"X-Note": key}}]});
    let bundle = app.ok(ExportBundle { experiment }).await.text.replace("Try lm-studio", key);
    app.ok(parse::<SaveLogSource>(json!({"name": "logs", "settings": {"base_url": app.url}}))).await;
    let fetch = json!({"reference": format!("{}/ready?q={key}", app.url), "options": {"source": "logs"}});
    for refusal in [
        app.refusal(finish(experiment, ReviewKind::Comment, key)).await,
        app.refusal(candidate(experiment, patch)).await,
        app.refusal(parse::<SetObservers>(observers)).await,
        app.refusal(ImportBundle { text: bundle }).await,
        app.refusal(parse::<ImportExperiment>(fetch)).await,
    ] {
        assert!(
            refusal.contains("holds the key of one of this workspace's") && !refusal.contains(key),
            "{refusal}"
        );
    }
}
