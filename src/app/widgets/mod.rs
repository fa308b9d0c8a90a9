//! Controls and containers that every view uses.

mod containers;
mod fields;
mod table;

pub use containers::{Card, Dialog, Tabs};
pub use fields::{Check, FileButton, Lines, Number, Select, Slider, Text, field_check, when};
pub use table::{Meter, Table};
