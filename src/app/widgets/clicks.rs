//! Clicks that must not count twice.

use yew::prelude::*;

use super::when;

/// A listener that ignores the second click of a double click. The first may have put the button's opposite, or the
/// next row's button, under the pointer.
pub fn once(callback: &Callback<()>) -> Callback<MouseEvent> {
    when(callback, |click: MouseEvent| (click.detail() <= 1).then_some(()))
}
