//! Tests of the openers, on files that each format's own tool made.

mod bundles;
mod carriers;
mod documents;
mod hostile;
mod installers;
mod runtime;
mod scripts;
mod support;
