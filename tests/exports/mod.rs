//! Every format against the document of its view, in each state of that view.

mod choices;
mod graphs;
mod parsing;
mod reports;
mod samples;
mod support;
