//! Controls and containers that every view uses.

mod clicks;
mod containers;
mod fields;
mod password;
mod table;

pub use clicks::once;
pub use containers::{Card, Dialog, Tabs};
pub use fields::{Check, FileButton, Lines, Number, Select, Slider, Text, field_check, when};
pub use password::Password;
pub use table::{Meter, Table};
