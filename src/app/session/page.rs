//! Which view is open. It lives in the address's fragment, so Back works and a lesson has a link.

use gloo::utils::window;
use stemma::{analysis::Area, workspace::Destination};

use super::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    Home,
    Study(Area),
    Search,
    Lessons,
}

impl Page {
    /// The pages after the first screen.
    pub fn tabs() -> impl Iterator<Item = Self> {
        let [lineage, others @ ..] = Area::ALL.map(Self::Study);
        [lineage, Self::Search].into_iter().chain(others).chain([Self::Lessons])
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Home => "Home",
            Self::Study(area) => area.title(),
            Self::Search => "Search",
            Self::Lessons => "Lessons",
        }
    }

    pub fn fragment(self) -> String {
        format!("#{}", self.title().to_lowercase())
    }

    pub fn current() -> Self {
        let fragment = window().location().hash().unwrap_or_default();
        let name = fragment.split(['/', '?']).next();
        Self::tabs().find(|page| Some(page.fragment().as_str()) == name).unwrap_or(Self::Home)
    }

    /// Where files go that are dropped on it.
    pub fn destination(self) -> Destination {
        if self == Self::Search { Destination::Search } else { Destination::Page(self.area()) }
    }

    pub fn area(self) -> Option<Area> {
        if let Self::Study(area) = self { Some(area) } else { None }
    }
}

impl Session {
    /// Opens a view.
    pub fn show(&self, page: Page) {
        if Page::current() != page {
            window().location().set_hash(&page.fragment()).ok();
        }
        self.changed();
    }
}
