//! The arguments of logged calls, as rules see them.

use std::borrow::Cow;

use super::{Json, Object};
use crate::behaviour::Call;

/// A call of Cuckoo 2, whose arguments are an object, or of CAPE or Speakeasy, whose arguments are a list.
pub(super) fn read<'a>(api: Cow<'a, str>, logged: &Object<'a>, key: &str) -> Call<'a> {
    let failed = logged.text("status").is_some_and(|status| status == "0" || status == "false");
    let mut call = Call { api, failed, ..Call::default() };
    match logged.get(key) {
        Some(list) if list.is_array() => {
            for argument in list.items() {
                let fields = argument.object();
                let values = [Some(argument), fields.get("value"), fields.get("display")];
                let name = fields.text("name").unwrap_or_default();
                values.into_iter().flatten().for_each(|value| add(&mut call, &name, value));
            }
        }
        object => {
            object.into_iter().flat_map(|it| it.object().0).for_each(|(name, value)| add(&mut call, &name, value))
        }
    }
    if call.api.starts_with("ShellExecute") {
        call.texts.splice(..0, shell_command(logged.get(key)).map(Cow::from));
    }
    call
}

/// The program and the parameters of `ShellExecute`, which are logged apart, as one command line.
fn shell_command(arguments: Option<Json>) -> Option<String> {
    let named = arguments?.items().into_iter().map(Json::object).collect::<Vec<_>>();
    let find = |name: &str| {
        let listed = |it: &Object<'_>| it.text("name").is_some_and(|own| own.eq_ignore_ascii_case(name));
        named.iter().find_map(|it| it.text(if listed(it) { "value" } else { name })).map(Cow::into_owned)
    };
    Some(format!("\"{}\" {}", find("filepath")?, find("parameters")?))
}

fn add<'a>(call: &mut Call<'a>, name: &str, value: Json<'a>) {
    let Some(text) = value.text() else { return };
    let number = text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok());
    // The monitor adds these to every call of a kind, and a rule would take them for its flags.
    let is_note = (name.ends_with("_identifier") && name != "hook_identifier")
        || name.ends_with("_bypass")
        || name == "stack_pivoted";
    let is_buffer = name.to_ascii_lowercase().contains("buffer") || name.eq_ignore_ascii_case("data");
    match number {
        _ if is_note => {}
        Some(number) => call.numbers.push((name.to_owned().into(), number)),
        // CAPE doubles each backslash once more than JSON does.
        None if text.contains(r":\\") && !is_buffer => call.texts.push(text.replace(r"\\", r"\").into()),
        None if is_buffer || text.contains(char::is_control) => call.buffers.push(text),
        None => call.texts.push(text),
    }
}
