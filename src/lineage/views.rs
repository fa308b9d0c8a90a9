//! What a lineage needs to know of each view.

use crate::sample::View;

/// Views that one edit changes together, and that so count as one witness.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Witness {
    Code,
    Text,
    Run,
    Other,
}

pub(super) fn witness(view: View) -> Witness {
    match view {
        View::ControlFlow | View::Blocks | View::Functions | View::Tokens => Witness::Code,
        View::Imports | View::Exports | View::Strings | View::Names | View::Arguments => Witness::Text,
        View::Instructions | View::Calls | View::Behaviour => Witness::Run,
        View::Given => Witness::Other,
    }
}

/// Whether it is one of the paper's three views, the cells of a transition matrix.
pub(super) fn is_transitions(view: View) -> bool {
    matches!(view, View::ControlFlow | View::Instructions | View::Calls)
}

/// Whether it is read from the program's file, and so depends on the platform.
pub(super) fn is_static(view: View) -> bool {
    matches!(witness(view), Witness::Code | Witness::Text)
}

/// Whether it describes code, and so cannot be compared across platforms.
pub fn is_code(view: View) -> bool {
    witness(view) == Witness::Code
}
