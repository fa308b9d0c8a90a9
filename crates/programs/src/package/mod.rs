//! A zip that is one program: a JAR, an APK, or the modules of a Python program.

mod java;

use stemma_evidence::{behaviour::RuleSet, platform::Format};

pub use self::java::loose;
use crate::{Error, Program, listing::Line, python};

/// A zip that is one program, gathered from its entries.
pub struct Package(Contents);

enum Contents {
    Java(Box<java::Package>),
    /// Each entry's name and bytes.
    Python(Vec<(String, Vec<u8>)>),
}

impl Package {
    /// An empty package, if a zip with these entries is one. A zip of loose classes or modules among other samples is
    /// not.
    pub fn of(names: &[&str]) -> Option<Self> {
        if names.contains(&python::MAIN) && names.iter().all(|name| name.ends_with(".pyc")) {
            return Some(Self(Contents::Python(Vec::new())));
        }
        java::Package::of(names).map(|package| Self(Contents::Java(package.into())))
    }

    /// Takes in one entry.
    pub fn add(&mut self, name: &str, bytes: &[u8]) {
        match &mut self.0 {
            Contents::Java(package) => package.add(name, bytes),
            Contents::Python(files) => files.push((name.to_owned(), bytes.to_vec())),
        }
    }

    /// The instructions of the function at an address.
    pub fn listing(&self, address: u64) -> Vec<Line> {
        match &self.0 {
            Contents::Java(package) => package.listing(address),
            Contents::Python(files) => python::listing(files, address).unwrap_or_default(),
        }
    }

    /// The program, given the bytes of the whole zip.
    pub fn finish(self, bytes: &[u8], rules: &RuleSet) -> Result<Program, Error> {
        match self.0 {
            Contents::Java(package) => package.finish(bytes, rules),
            Contents::Python(files) => python::read(&files, Format::PythonModules, bytes, rules),
        }
    }
}
