//! The list of operations. From it come each one's server function, role check, OpenAPI entry and MCP tool.

use std::{future::Future, pin::Pin};

use serde::{Serialize, de::DeserializeOwned};

use crate::{Result, auth::Role};

/// Calls `$callback!` with every operation, as `name Access Input => Output, "Summary";`.
///
/// Types are named without a path, so the caller imports [`prelude`](crate::operations::prelude).
#[macro_export]
macro_rules! for_each_operation {
    ($callback:ident) => {
        $callback! {
            get_sign_in_state Anyone GetSignInState => SignInState, "Who is signed in";
            sign_in Anyone SignIn => Viewer, "Start a session, which sets its cookie";
            set_up Anyone SetUp => Viewer, "Create the first administrator and sign in";
            sign_out Member SignOut => (), "End this session";
            change_password Member ChangePassword => (), "Change your password and end your other sessions";

            list_users Admin ListUsers => Vec<User>, "List users";
            create_user Admin CreateUser => User, "Add a user";
            update_user Admin UpdateUser => User, "Change a user's role or password";
            delete_user Admin DeleteUser => (), "Delete a user, with their sessions and keys";
            list_keys Admin ListKeys => Vec<ApiKey>, "List API keys";
            create_key Admin CreateKey => NewApiKey, "Create an API key";
            update_key Admin UpdateKey => (), "Change a key's name, role and controls";
            delete_key Admin DeleteKey => (), "Revoke an API key";

            list_presets Admin ListPresets => Vec<Preset>, "List the provider presets";
            list_providers Admin ListProviders => Vec<Provider>, "List providers";
            create_provider Admin CreateProvider => Provider, "Add a provider";
            update_provider Admin UpdateProvider => Provider, "Change a provider";
            delete_provider Admin DeleteProvider => (), "Delete a provider, with its models and pasted key";
            test_provider Admin TestProvider => Connection, "Test a provider's address and key";
            discover_models Admin DiscoverModels => ModelList, "Store the models that a provider lists";
            list_models Admin ListModels => ModelList, "List models with their prices";
            get_model Admin GetModel => Model, "The prices and output limit that a call would use";
            set_model Admin SetModel => Model, "Set a model's prices and output limit";
            delete_model Admin DeleteModel => (), "Forget a model";
            list_model_choices Reader ListModelChoices => Vec<ModelChoices>, "List the models that can be called";
            get_usage Admin GetUsage => UsageReport, "Sum the ledger";

            list_routes Admin ListRoutes => RouteList, "List routes, aliases and cooldowns";
            save_route Admin SaveRoute => NamedRoute, "Add or change a route or an alias";
            delete_route Admin DeleteRoute => (), "Delete a route or an alias";
            get_policy Admin GetPolicy => PolicyHistory, "The policy behind auto:intelligence, and its earlier versions";
            save_policy Admin SavePolicy => PolicyVersion, "Save the next version of the policy";

            get_traffic Admin GetTraffic => Traffic, "Requests, errors, latency and spend over time";
            list_requests Admin ListRequests => RequestPage, "List the gateway's requests with their attempts";
            get_request Admin GetRequest => ServedRequest, "One of the gateway's requests";
            get_request_text Admin GetRequestText => RequestText, "A request's kept text";
            delete_request_text Admin DeleteRequestText => (), "Delete a request's kept text";
            open_request Admin OpenRequest => Experiment, "Make an experiment of a request's kept text";

            list_labs Admin ListLabs => LabList, "List your labs and reports, and the built-in conversations";
            plan_lab Admin PlanLab => LabPlan, "The calls and cost of a lab, without starting it";
            start_lab Admin StartLab => Lab, "Shuffle a lab's trials, which are then run one at a time";
            get_lab Admin GetLab => Lab, "A lab's trials, and its report once every answer is rated";
            stop_lab Admin StopLab => Lab, "Cancel a lab's live trial and its queue";
            reveal_lab Admin RevealLab => Lab, "Give the ratings, and learn which model wrote what";
            save_lab Admin SaveLab => Lab, "Keep a lab's report";
            delete_lab Admin DeleteLab => (), "Delete a lab or its report";

            get_evaluation Admin GetEvaluation => Evaluation, "Shadow evaluation's settings, counters and latest run";
            plan_evaluation Admin PlanEvaluation => EvaluationPlan, "Who would receive sampled text under these settings, and at what cost";
            save_evaluation Admin SaveEvaluation => (), "Change shadow evaluation's settings";
            run_evaluation Admin RunEvaluation => (), "Start a run of shadow evaluation now";
            stop_evaluation Admin StopEvaluation => (), "Cancel the run that is under way";
            purge_evaluation Admin PurgeEvaluation => (), "Delete every sample and result";
            list_samples Admin ListSamples => SamplePage, "List samples, without their text";
            get_sample Admin GetSample => Sample, "One sample and its matches, without their text";
            get_sample_text Admin GetSampleText => SampleText, "A sample's text, with its candidates' answers";
            delete_sample Admin DeleteSample => (), "Delete a sample's text. Its results stay";
            get_league Admin GetLeague => League, "Ratings by task, and what is known of the judge. It holds no text";
            draw_audit Admin DrawAudit => AuditDraw, "The next judged pair to vote on, blind";
            vote_audit Admin VoteAudit => (), "Vote on the drawn pair";
            propose_update Admin ProposeUpdate => Proposal, "The changes to task scores that the evidence supports";
            apply_proposal Admin ApplyProposal => Application, "Save the proposed scores as the policy's next version";
            roll_back Admin RollBack => (), "Undo an applied proposal";

            list_log_sources Admin ListLogSources => Vec<LogSource>, "List log sources";
            save_log_source Admin SaveLogSource => LogSource, "Add or change a log source";
            delete_log_source Admin DeleteLogSource => (), "Delete a log source";
            list_log_source_choices Reader ListLogSourceChoices => Vec<LogSourceChoice>, "List the log sources that an import can name";
            list_observers Admin ListObservers => Vec<ProviderObservers>, "List each provider's observers";
            set_observers Admin SetObservers => ProviderObservers, "Replace a provider's observers";

            get_job Reader GetJob => Job, "A job's state and progress";
            cancel_job Agent CancelJob => Job, "Cancel a job";
            resume_job Member ResumeJob => Job, "Run the rest of a stopped job";

            import_experiment Member ImportExperiment => Experiment, "Import a request as an experiment";
            list_import_entries Reader ListImportEntries => ImportEntries, "List the requests that a file holds";
            load_demo Member LoadDemo => Experiment, "Load the synthetic experiment";
            list_experiments Reader ListExperiments => ExperimentPage, "List or search experiments";
            get_experiment Reader GetExperiment => Experiment, "An experiment with its changes and summaries";
            get_source Reader GetSource => Source, "An experiment's original and its request";
            rename_experiment Member RenameExperiment => (), "Rename an experiment";
            delete_experiment Member DeleteExperiment => (), "Delete an experiment";
            check_export Member CheckExport => ExportCheck, "A bundle's size, and where it may hold a secret";
            export_bundle Member ExportBundle => Export, "An experiment as a bundle";
            import_bundle Member ImportBundle => Experiment, "Import a bundle as a new experiment";
            get_editable_fields Reader GetEditableFields => Vec<EditableField>, "The texts of a request";
            preview_change Reader PreviewChange => Diff, "The diff of an unsaved change";
            create_candidate Agent CreateCandidate => Candidate, "Add a candidate";
            delete_candidate Member DeleteCandidate => (), "Delete a candidate";
            list_edits Reader ListEdits => Vec<EditSummary>, "The edits of a candidate's patch";
            group_edits Agent GroupEdits => Candidate, "Group a candidate's edits by requirement";
            create_scenario Agent CreateScenario => Scenario, "Add a scenario";
            delete_scenario Member DeleteScenario => (), "Delete a scenario";
            plan_replay Reader PlanReplay => ReplayPlan, "The calls and cost of a replay, without running it";
            start_replay Agent StartReplay => Batch, "Start a replay";
            list_batches Reader ListBatches => BatchPage, "List an experiment's replays";
            get_batch Reader GetBatch => Batch, "A replay with its counts";
            delete_batch Member DeleteBatch => (), "Delete a replay";
            list_runs Reader ListRuns => RunPage, "List a replay's runs";
            get_run Reader GetRun => Run, "A run with its request, response and checks";
            get_diff Reader GetDiff => Comparison, "One of the review page's diffs";

            get_discussion Reader GetDiscussion => Discussion, "An experiment's threads and reviews, with your drafts";
            get_activity Reader GetActivity => Activity, "Whether anything in an experiment has changed";
            create_draft Member CreateDraft => SavedDraft, "Draft a comment on lines of a diff, or a follow-up";
            update_draft Member UpdateDraft => (), "Edit or reconcile a draft";
            delete_draft Member DeleteDraft => (), "Delete a draft";
            finish_review Member FinishReview => Review, "Send your drafts as a review";
            delete_review Member DeleteReview => (), "Delete a review";
            get_handoff Reader GetHandoff => Handoff, "A review as text for a coding agent";
            create_reply Agent CreateReply => ReviewReply, "Reply to a review or to one of its comments";
            delete_reply Member DeleteReply => (), "Delete a reply";
            resolve_thread Member ResolveThread => (), "Mark a thread as resolved, or open it again";
            get_agent Reader GetAgent => AgentState, "The configured coding agent";
            dispatch_review Member DispatchReview => Dispatch, "Send a review to the coding agent";
            get_dispatch_output Reader GetDispatchOutput => DispatchOutput, "What an agent has printed";

            list_tables Member ListTables => Vec<DataTable>, "List tables and connectors, newest first";
            get_table Member GetTable => TablePreview, "A table with some of its rows";
            import_table Member ImportTable => DataTable, "Store a small table from its text";
            connect_table Admin ConnectTable => DataTable, "Add a connector, and read a sample from it";
            delete_table Member DeleteTable => (), "Delete a table that no pipeline reads";
            list_operators Member ListOperators => Vec<OperatorGuide>, "List the kinds of task, with their parameters and built-in gates";
            list_pipelines Member ListPipelines => Vec<PipelineListing>, "List pipelines, newest first";
            get_pipeline Member GetPipeline => Pipeline, "One version of a pipeline, with its runs";
            check_pipeline Member CheckPipeline => PipelineCheck, "Validate a pipeline without saving it";
            create_pipeline Member CreatePipeline => Pipeline, "Create a pipeline as a draft";
            save_pipeline Member SavePipeline => Pipeline, "Change a pipeline's draft";
            declare_pipeline Member DeclarePipeline => Pipeline, "Freeze a pipeline's draft";
            start_version Member StartVersion => Pipeline, "Start a new draft from a declared version";
            delete_pipeline Member DeletePipeline => (), "Delete a pipeline, with its versions and runs";
            read_pipeline_file Member ReadPipelineFile => PipelineSpec, "Parse a pipeline's TOML";
            write_pipeline_file Member WritePipelineFile => String, "A pipeline as TOML";
            propose_pipeline Member ProposePipeline => PlannerDraft, "Have a model draft a pipeline for a goal";
            estimate_run Member EstimateRun => RunEstimate, "The calls and cost of a run, without starting it";
            run_pipeline Member RunPipeline => PipelineRun, "Start a run, on a sample or in full";
            get_pipeline_run Member GetPipelineRun => PipelineRun, "A run with its steps";
            delete_pipeline_run Member DeletePipelineRun => (), "Delete a run, and the judgments that only it uses";
            get_results Member GetResults => ResultPage, "A page of a step's rows";
            explain_pair Member ExplainPair => PairExplanation, "Why two rows were merged or left apart";
            list_judgments Member ListJudgments => JudgmentPage, "List a step's calls, with their hands and answers";
            open_judgment Member OpenJudgment => Experiment, "Make an experiment of a step's call";
        }
    };
}

/// Every type that [`for_each_operation`] names.
pub mod prelude {
    pub use crate::{
        auth::*, diff::Diff, experiments::*, jobs::*, keys::*, lab::*, league::*, policy::*, providers::*,
        routes::*, shadow::*, tasks::*, traffic::*, usage::*,
    };
}

use prelude::*;

pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// The input of an operation. Over HTTP it is `POST` to `PATH`, with itself as the JSON body.
pub trait Operation: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {
    type Output: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static;

    const NAME: &'static str;
    const SUMMARY: &'static str;
    const PATH: &'static str;
    const ACCESS: Access;

    fn dispatch(self, backend: &dyn Backend) -> BoxFuture<'_, Result<Self::Output>>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Anyone,
    /// Changes nothing. For whoever is signed in, and for an agent.
    Reader,
    /// For members, and for an agent as far as its mandate goes.
    Agent,
    Member,
    Admin,
}

impl Access {
    /// The one role check. `role` is `None` for a caller without credentials.
    pub fn check(self, role: Option<Role>) -> Result<()> {
        use crate::{Error, ErrorKind};
        match (self, role) {
            (Self::Anyone, _)
            | (Self::Reader | Self::Agent | Self::Member, Some(_))
            | (Self::Admin, Some(Role::Admin)) => Ok(()),
            (_, None) => {
                Err(Error::new(ErrorKind::Unauthenticated, "sign in, or send an API key as a bearer token"))
            }
            (_, Some(_)) => Err(Error::new(ErrorKind::Forbidden, "only an administrator can do this")),
        }
    }
}

macro_rules! declare {
    ($($name:ident $access:ident $input:ident => $output:ty, $summary:literal;)+) => {
        /// Performs operations for one caller. Pages reach the engine only through this.
        pub trait Backend: Send + Sync {
            $(
                #[doc = $summary]
                fn $name(&self, input: $input) -> BoxFuture<'_, Result<$output>>;
            )+
        }

        /// The path of every operation, and who may call it.
        pub const OPERATIONS: &[(&str, Access)] = &[$(($input::PATH, $input::ACCESS)),+];

        $(impl Operation for $input {
            type Output = $output;

            const NAME: &'static str = stringify!($name);
            const SUMMARY: &'static str = $summary;
            const PATH: &'static str = concat!("/api/", stringify!($name));
            const ACCESS: Access = Access::$access;

            fn dispatch(self, backend: &dyn Backend) -> BoxFuture<'_, Result<$output>> {
                backend.$name(self)
            }
        })+
    };
}

for_each_operation!(declare);
