//! The root component and the table of pages.

use assay_model::{Error, auth::GetSignInState};
use leptos::prelude::*;
use leptos_router::{
    SsrMode::Async,
    components::{ParentRoute, Route, Router, Routes},
    path,
};

use crate::{
    api::Query,
    auth::{AccountPage, Session, SetUpPage, SignInPage, TopBar},
    browser::provide_hydrated,
    components::Problem,
    experiments::{
        CandidatePage, ExperimentFrame, ExportPage, HistoryPage, HomePage, ImportBundlePage, ImportPage,
        ReviewPage, ScenarioPage,
    },
    gateway::{GatewayFrame, PolicyPage, RoutesPage, TrafficPage},
    location::provide_history_guard,
    settings::{ProviderPage, ProvidersPage, SettingsFrame, SourcesPage, UsagePage, UsersPage},
    tasks::{
        DuplicatesPage, EditPipelinePage, NewPipelinePage, PipelinePage, PipelinesPage, RunPage, TablePage,
        TablesPage, TasksFrame,
    },
    workbench::{
        AuditPage, EvaluationPage, LabPage, LabsPage, LeaguePage, ProposalPage, SamplesPage, WorkbenchFrame,
    },
};

/// Every route is `Async`: its page arrives whole, with the right status.
#[component]
pub fn App() -> impl IntoView {
    leptos_meta::provide_meta_context();
    provide_hydrated();
    provide_history_guard();
    provide_context(Session(Query::new(|| GetSignInState {})));
    view! {
        <Router>
            <TopBar />
            <main id="content">
                <Routes fallback=|| view! { <Problem error=Error::not_found("this page") /> }>
                    <Route path=path!("/sign-in") view=SignInPage ssr=Async />
                    <Route path=path!("/setup") view=SetUpPage ssr=Async />
                    <Route path=path!("/account") view=AccountPage ssr=Async />
                    <Route path=path!("/") view=HomePage ssr=Async />
                    <Route path=path!("/import") view=ImportPage ssr=Async />
                    <Route path=path!("/import/bundle") view=ImportBundlePage ssr=Async />
                    <ParentRoute path=path!("/experiments/:id") view=ExperimentFrame ssr=Async>
                        <Route path=path!("") view=ReviewPage />
                        <Route path=path!("runs") view=HistoryPage />
                        <Route path=path!("export") view=ExportPage />
                        <Route path=path!("candidates/new") view=CandidatePage />
                        <Route path=path!("scenarios/new") view=ScenarioPage />
                    </ParentRoute>
                    <ParentRoute path=path!("/tasks") view=TasksFrame ssr=Async>
                        <Route path=path!("") view=PipelinesPage />
                        <Route path=path!("duplicates") view=DuplicatesPage />
                        <Route path=path!("tables") view=TablesPage />
                        <Route path=path!("tables/:id") view=TablePage />
                        <Route path=path!("new") view=NewPipelinePage />
                        <Route path=path!("pipelines/:id") view=PipelinePage />
                        <Route path=path!("pipelines/:id/edit") view=EditPipelinePage />
                        <Route path=path!("runs/:id") view=RunPage />
                    </ParentRoute>
                    <ParentRoute path=path!("/gateway") view=GatewayFrame ssr=Async>
                        <Route path=path!("") view=TrafficPage />
                        <Route path=path!("traffic") view=TrafficPage />
                        <Route path=path!("routes") view=RoutesPage />
                        <Route path=path!("policy") view=PolicyPage />
                    </ParentRoute>
                    <ParentRoute path=path!("/workbench") view=WorkbenchFrame ssr=Async>
                        <Route path=path!("") view=LeaguePage />
                        <Route path=path!("league") view=LeaguePage />
                        <Route path=path!("league/proposal") view=ProposalPage />
                        <Route path=path!("audit") view=AuditPage />
                        <Route path=path!("samples") view=SamplesPage />
                        <Route path=path!("evaluation") view=EvaluationPage />
                        <Route path=path!("lab") view=LabsPage />
                        <Route path=path!("lab/:id") view=LabPage />
                    </ParentRoute>
                    <ParentRoute path=path!("/settings") view=SettingsFrame ssr=Async>
                        <Route path=path!("") view=ProvidersPage />
                        <Route path=path!("providers") view=ProvidersPage />
                        <Route path=path!("providers/:name") view=ProviderPage />
                        <Route path=path!("sources") view=SourcesPage />
                        <Route path=path!("users") view=UsersPage />
                        <Route path=path!("usage") view=UsagePage />
                    </ParentRoute>
                </Routes>
            </main>
        </Router>
    }
    .into_any()
}
