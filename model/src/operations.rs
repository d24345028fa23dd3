//! The list of operations. From it come each one's server function, role check and OpenAPI entry.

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
            list_model_choices Member ListModelChoices => Vec<ModelChoices>, "List the models that can be called";
            get_usage Admin GetUsage => UsageReport, "Sum the ledger";

            get_job Member GetJob => Job, "A job's state and progress";
            cancel_job Member CancelJob => Job, "Cancel a job";
            resume_job Member ResumeJob => Job, "Run the rest of a stopped job";

            import_experiment Member ImportExperiment => Experiment, "Import a request as an experiment";
            load_demo Member LoadDemo => Experiment, "Load the synthetic experiment";
            list_experiments Member ListExperiments => ExperimentPage, "List or search experiments";
            get_experiment Member GetExperiment => Experiment, "An experiment with its changes and summaries";
            get_source Member GetSource => Source, "An experiment's original and its request";
            rename_experiment Member RenameExperiment => (), "Rename an experiment";
            delete_experiment Member DeleteExperiment => (), "Delete an experiment";
            get_editable_fields Member GetEditableFields => Vec<EditableField>, "The texts of a request";
            preview_change Member PreviewChange => Diff, "The diff of an unsaved change";
            create_candidate Member CreateCandidate => Candidate, "Add a candidate";
            delete_candidate Member DeleteCandidate => (), "Delete a candidate";
            create_scenario Member CreateScenario => Scenario, "Add a scenario";
            delete_scenario Member DeleteScenario => (), "Delete a scenario";
            plan_replay Member PlanReplay => ReplayPlan, "The calls and cost of a replay, without running it";
            start_replay Member StartReplay => Batch, "Start a replay";
            list_batches Member ListBatches => BatchPage, "List an experiment's replays";
            get_batch Member GetBatch => Batch, "A replay with its counts";
            delete_batch Member DeleteBatch => (), "Delete a replay";
            list_runs Member ListRuns => RunPage, "List a replay's runs";
            get_run Member GetRun => Run, "A run with its request, response and checks";
            get_diff Member GetDiff => Comparison, "One of the review page's diffs";
        }
    };
}

/// Every type that [`for_each_operation`] names.
pub mod prelude {
    pub use crate::{auth::*, diff::Diff, experiments::*, jobs::*, providers::*, usage::*};
}

use prelude::*;

pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// The input of an operation. Over HTTP it is `POST` to `PATH`, with itself as the JSON body.
pub trait Operation: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {
    type Output: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static;

    const PATH: &'static str;
    const ACCESS: Access;

    fn dispatch(self, backend: &dyn Backend) -> BoxFuture<'_, Result<Self::Output>>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Anyone,
    Member,
    Admin,
}

impl Access {
    /// The one role check. `role` is `None` for a caller without credentials.
    pub fn check(self, role: Option<Role>) -> Result<()> {
        use crate::{Error, ErrorKind};
        match (self, role) {
            (Self::Anyone, _) | (Self::Member, Some(_)) | (Self::Admin, Some(Role::Admin)) => Ok(()),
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

            const PATH: &'static str = concat!("/api/", stringify!($name));
            const ACCESS: Access = Access::$access;

            fn dispatch(self, backend: &dyn Backend) -> BoxFuture<'_, Result<$output>> {
                backend.$name(self)
            }
        })+
    };
}

for_each_operation!(declare);
