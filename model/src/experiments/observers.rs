//! Observers tie each run to its record in the logs of a proxy or gateway that it passed through.

records! {
    pub struct Observer {
        pub name: String,
    }

    pub struct ExternalEvidence {
        pub platform: String,
    }

    pub struct Tracking {}

    pub struct ProviderObservers {
        pub provider: String,
        pub revision: u32,
        pub observers: Vec<Observer>,
    }
}

inputs! {
    pub struct ListObservers {}

    pub struct SetObservers {
        pub provider: String,
        pub revision: u32,
        pub observers: Vec<Observer>,
    }
}
