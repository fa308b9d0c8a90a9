//! Light or dark. The page follows the system until the user chooses the other, and then stores that choice.

use gloo::utils::{document_element, window};

use super::local_storage;

const ITEM: &str = "stemma-theme";
const ATTRIBUTE: &str = "data-theme";

fn show(theme: Option<&str>) {
    match theme {
        Some(theme) => document_element().set_attribute(ATTRIBUTE, theme).ok(),
        None => document_element().remove_attribute(ATTRIBUTE).ok(),
    };
}

/// Shows the stored choice, which another tab may have made.
pub fn restore() {
    let stored = local_storage().and_then(|storage| storage.get_item(ITEM).ok().flatten());
    show(stored.as_deref().filter(|theme| ["light", "dark"].contains(theme)));
}

/// Follows the system again, and leaves nothing stored.
pub fn forget() {
    local_storage().map(|storage| storage.remove_item(ITEM));
    show(None);
}

/// Changes to the other theme. Where the browser refuses to store it, it lasts until a reload.
pub fn switch() {
    let query = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
    let system = if query.is_some_and(|query| query.matches()) { "dark" } else { "light" };
    let is_dark = document_element().get_attribute(ATTRIBUTE).as_deref().unwrap_or(system) == "dark";
    let wanted = if is_dark { "light" } else { "dark" };
    if wanted == system {
        return forget();
    }
    local_storage().map(|storage| storage.set_item(ITEM, wanted));
    show(Some(wanted));
}
