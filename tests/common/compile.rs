//! Programs for tests to read, which are never run.

use std::{
    io::Write,
    process::{Command, Stdio},
};

/// The stripped executable that `cc` makes of some C.
pub fn compile(source: &str, options: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("program");
    let mut command = Command::new("cc");
    command.args(["-w", "-s", "-x", "c", "-"]).args(options).arg("-o").arg(&output).stdin(Stdio::piped());
    let mut compiler = command.spawn().expect("these tests need a C compiler");
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
    std::fs::read(output).unwrap()
}
