//! Wrappers and hidden text, in the JSON of several commands.

use serde_json::{Value, json};
use stemma::sample::{Hidden, Hiding, Nesting};

/// A sample's object, with `within` and `wrapper` if it lies in a wrapper.
pub fn with_nesting(mut sample: Value, nesting: &Nesting) -> Value {
    if let Some(within) = &nesting.within {
        sample["within"] = within.as_str().into();
        sample["wrapper"] = nesting.route().into();
    }
    sample
}

pub fn describe_hidden(Hidden { text, how, address }: &Hidden) -> Value {
    json!({"text": text, "how": Hiding::words(how), "address": format!("{address:#x}")})
}
