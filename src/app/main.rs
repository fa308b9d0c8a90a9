//! The page. Views read a [`session::Session`], and send it edits and jobs; the library does the work.

mod browser;
mod discover;
mod exports;
mod figures;
mod identify;
mod lessons;
mod lineage;
mod network;
mod pool;
mod same;
mod search;
mod session;
mod shell;
mod widgets;

fn main() {
    browser::theme::restore();
    let root = gloo::utils::document().get_element_by_id("stemma").expect("the page has a root element");
    yew::Renderer::<shell::App>::with_root(root).render();
}
