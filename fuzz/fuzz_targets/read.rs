//! Any bytes, read as a dropped file and taken into a workspace. The seeds decide which readers are reached.
#![no_main]

use libfuzzer_sys::fuzz_target;
use stemma::{
    import::Options,
    workspace::{Destination, Workspace},
};

fuzz_target!(|bytes: &[u8]| {
    let items = stemma::workspace::read("file", bytes, &Options::at(jiff::Timestamp::MAX));
    let mut workspace = Workspace::default();
    workspace.receive(items, Destination::Page(None));
    workspace.analysis().discover.prepare().ok();
});
