//! The HTML document around every page.

use leptos::prelude::*;
use leptos_meta::MetaTags;

use crate::App;

/// Runs before the first paint, so that a remembered theme never flashes the other one.
const RESTORE_THEME: &str =
    "try{const t=localStorage.getItem('assay.theme');if(t)document.documentElement.dataset.theme=t}catch{}";

/// `interactive` is false in a binary that was built without its WebAssembly half.
pub fn shell(options: LeptosOptions, interactive: bool) -> impl IntoView {
    let asset = |name: &str| format!("/{}/{name}", options.site_pkg_dir);
    let (stylesheet, icon) = (asset("assay.css"), asset("icon.svg"));
    let scripts = interactive.then(|| {
        view! {
            <AutoReload options=options.clone() />
            <HydrationScripts options />
        }
    });
    let notice = (!interactive).then(|| {
        view! {
            <p class="build-notice" role="alert">
                "This copy of Assay was built without WebAssembly, so its buttons and forms do not work. Run "
                <code>"rustup target add wasm32-unknown-unknown"</code>
                " and build again."
            </p>
        }
    });
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <script nonce=use_nonce() inner_html=RESTORE_THEME></script>
                <link rel="stylesheet" href=stylesheet />
                <link rel="icon" type="image/svg+xml" href=icon />
                {scripts}
                <MetaTags />
            </head>
            <body>
                <App />
                {notice}
            </body>
        </html>
    }
}
