//! Decides what each dropped file is for. It goes to the open view if that view can use it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    analysis::{
        Analysis, Area, Study,
        identify::{Placement, Shelf},
    },
    import::{Content, Item},
    sample::{Directory, SampleKind, hashes},
    table::Names,
};

/// Where the user put the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    /// Anywhere on the page, with this study in view, if any.
    Page(Option<Area>),
    /// A control of the identification that says which samples are known.
    Identify(Placement),
    /// The lineage's control for known-clean files.
    Clean,
    /// A control of one study, or its subcommand, which takes every file.
    Study(Area),
    /// The search, whose files lie beside the analysis. [`super::Gather`] takes them in.
    Search,
}

/// What a file was read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Binaries, reports, traces or lists.
    Samples,
    /// Observations.
    Table,
    /// Beliefs.
    Priors,
    /// The dates of samples.
    Dates,
    /// Their families.
    Labels,
    /// What families do.
    Tasks,
    /// Rules of behaviour.
    Rules,
    /// A graph to compare with.
    KnownGraph,
    /// A Bayesian network.
    Network,
}

/// What a file is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It goes to the lineage.
    Lineage,
    /// It is known to be clean, and its code counts as a library in the lineage.
    Clean,
    /// It goes to the identification.
    Identify(Placement),
    /// It is the discovery's table.
    Table,
    /// It is the discovery's beliefs or known graph.
    Discover,
    /// It is the network to query.
    Network,
    /// It is left aside.
    Unused,
}

const TASKS: Role = Role::Identify(Placement::ByLabels);
const LIBRARY: Role = Role::Identify(Placement::On(Shelf::Library));
const NEW_SAMPLES: Role = Role::Identify(Placement::On(Shelf::Queries));

impl Kind {
    pub(super) fn of(item: &Item) -> Option<Self> {
        Some(match item.content.as_ref().ok()? {
            Content::Samples(_) => Self::Samples,
            Content::Table(_) => Self::Table,
            Content::Priors(_) => Self::Priors,
            Content::Dates(_) => Self::Dates,
            Content::Labels(_) => Self::Labels,
            Content::Tasks(_) => Self::Tasks,
            Content::Rules(_) => Self::Rules,
            Content::KnownGraph(_) => Self::KnownGraph,
            Content::Network(_) => Self::Network,
            Content::Analysis(_) => return None,
        })
    }

    /// The uses that any file of this kind has.
    pub(super) fn roles(self) -> &'static [Role] {
        match self {
            Self::Samples => &[Role::Lineage, LIBRARY, NEW_SAMPLES],
            Self::Table => &[Role::Table, LIBRARY],
            Self::Priors | Self::KnownGraph => &[Role::Discover, Role::Lineage],
            Self::Dates | Self::Labels => &[Role::Lineage, TASKS],
            Self::Tasks | Self::Rules => &[TASKS],
            Self::Network => &[Role::Network, Role::Discover],
        }
    }
}

impl Role {
    /// The study that gets the file.
    pub fn area(self) -> Option<Area> {
        match self {
            Self::Lineage | Self::Clean => Some(Area::Lineage),
            Self::Identify(_) => Some(Area::Identify),
            Self::Table | Self::Discover => Some(Area::Discover),
            Self::Network => Some(Area::Network),
            Self::Unused => None,
        }
    }

    /// A file of this kind in this role, in words.
    pub fn describe(self, kind: Kind) -> String {
        let noun = match (self, kind) {
            (Self::Unused, _) => return "not used".to_owned(),
            (Self::Table, _) => "a table",
            (Self::Clean, _) => "known-clean files",
            (Self::Identify(Placement::On(Shelf::Queries)), Kind::Samples | Kind::Table) => "new samples",
            (Self::Identify(Placement::On(_) | Placement::LibraryFolder), Kind::Samples | Kind::Table) => {
                "known samples"
            }
            (_, Kind::Samples | Kind::Table) => "samples",
            (_, Kind::Priors) => "beliefs",
            (_, Kind::Dates) => "dates",
            (_, Kind::Labels) => "families",
            (_, Kind::Tasks) => "tasks",
            (_, Kind::Rules) => "rules",
            (Self::Network, _) => "a network",
            (_, Kind::KnownGraph | Kind::Network) => "a known graph",
        };
        format!("{noun} for {}", self.area().map_or("", Area::title))
    }
}

/// What is known of a drop as a whole.
pub(super) struct Router<'a> {
    analysis: &'a Analysis,
    choices: &'a [(Kind, Role)],
    destination: Destination,
    in_view: Option<Area>,
    has_table: bool,
    has_families: bool,
    /// The role of its samples, if it has any.
    pub for_samples: Option<Role>,
}

impl<'a> Router<'a> {
    pub fn new(analysis: &'a Analysis, items: &[Item], destination: Destination, choices: &'a [(Kind, Role)]) -> Self {
        let contents = items.iter().filter_map(|item| item.content.as_ref().ok()).collect_vec();
        let in_view = match destination {
            Destination::Page(area) => area,
            Destination::Identify(_) => Some(Area::Identify),
            Destination::Clean => Some(Area::Lineage),
            Destination::Study(area) => Some(area),
            Destination::Search => None,
        };
        let has_table = contents.iter().any(|content| matches!(content, Content::Table(_)));
        let has_families = contents.iter().any(|content| gives_families(content));
        let mut router = Self { analysis, choices, destination, in_view, has_table, has_families, for_samples: None };
        let samples = items.iter().filter(|item| Kind::of(item) == Some(Kind::Samples)).collect_vec();
        if !samples.is_empty() {
            let are_tables = in_view == Some(Area::Discover) && samples.iter().all(|item| item.table.is_some());
            let guess =
                || if are_tables && contents.len() == 1 { Role::Table } else { router.guess_for_samples(&contents) };
            router.for_samples = Some(router.chosen(Kind::Samples).unwrap_or_else(guess));
        }
        router
    }

    /// The role that the user has chosen, by a click or by the control that they used.
    fn chosen(&self, kind: Kind) -> Option<Role> {
        let clicked = self.choices.iter().rfind(|choice| choice.0 == kind).map(|choice| choice.1);
        clicked.or_else(|| match self.destination {
            Destination::Study(Area::Lineage) => Some(Role::Lineage),
            Destination::Clean => Some(if kind == Kind::Samples { Role::Clean } else { Role::Unused }),
            Destination::Study(area) => kind.roles().iter().copied().find(|role| role.area() == Some(area)),
            Destination::Identify(placement) => (kind == Kind::Samples).then_some(Role::Identify(placement)),
            Destination::Page(_) | Destination::Search => None,
        })
    }

    fn guess_for_samples(&self, contents: &[&Content]) -> Role {
        let samples =
            contents.iter().flat_map(|content| if let Content::Samples(all) = content { &all[..] } else { &[] });
        let samples = samples.collect_vec();
        let has = |wanted: fn(&Content) -> bool| contents.iter().any(|content| wanted(content));
        match self.in_view {
            _ if has(|content| matches!(content, Content::Tasks(_) | Content::Rules(_))) => TASKS,
            Some(Area::Lineage) => Role::Lineage,
            Some(Area::Identify) => TASKS,
            _ if has(|content| matches!(content, Content::Labels(_))) => TASKS,
            _ if self.has_families && samples.iter().all(|sample| sample.source != SampleKind::Binary) => TASKS,
            _ if has(|content| matches!(content, Content::Dates(_))) => Role::Lineage,
            _ if samples.iter().any(|sample| sample.family.is_some()) => TASKS,
            _ if !self.analysis.lineage.is_empty() => Role::Lineage,
            _ if !self.analysis.identify.is_empty() => TASKS,
            _ if samples.len() == 1 && (contents.len() == 1 || samples[0].source != SampleKind::Binary) => TASKS,
            _ if samples.len() == contents.len() && samples.iter().map(|it| it.outer_path()).all_equal() => TASKS,
            _ if samples.iter().all(|sample| sample.source == SampleKind::Report) => TASKS,
            _ => Role::Lineage,
        }
    }

    pub fn role(&self, item: &Item) -> Role {
        let (Some(kind), Ok(content)) = (Kind::of(item), &item.content) else { return Role::Unused };
        if let Some(role) = self.for_samples.filter(|_| kind == Kind::Samples).or_else(|| self.chosen(kind)) {
            return role;
        }
        let (analysis, in_view) = (self.analysis, self.in_view);
        let beside_samples = self.for_samples.filter(|role| *role != Role::Table);
        let library =
            if let Destination::Identify(placement) = self.destination { Role::Identify(placement) } else { TASKS };
        match (content, beside_samples) {
            (Content::Dates(_) | Content::Labels(_), Some(role)) => {
                if role == Role::Lineage {
                    role
                } else {
                    library
                }
            }
            (Content::Dates(_) | Content::Labels(_), None) if self.holds_observations(item) => Role::Table,
            (Content::Dates(_) | Content::Labels(_), None) => match in_view {
                Some(Area::Identify)
                    if self.has_families || analysis.lineage.is_empty() || !analysis.identify.library.is_empty() =>
                {
                    library
                }
                Some(Area::Lineage | Area::Identify) => Role::Lineage,
                _ if self.has_table && self.has_families => TASKS,
                _ if !gives_families(content) || (analysis.identify.is_empty() && !analysis.lineage.is_empty()) => {
                    Role::Lineage
                }
                _ => TASKS,
            },
            (Content::Tasks(_) | Content::Rules(_), _) => library,
            (Content::Table(_), _) if in_view == Some(Area::Discover) => Role::Table,
            // Notes and lists of hashes lie among samples.
            (Content::Table(_), Some(_)) => Role::Unused,
            // A table of 0 and 1 can be a library, but only its company tells.
            (Content::Table(_), None) if library != TASKS || self.has_families => library,
            (Content::Table(_), None) => Role::Table,
            (Content::Network(network), _) => {
                let columns = Names::new(analysis.discover.columns());
                let fits = network.variables().iter().all(|variable| columns.position(&variable.name).is_some());
                if in_view == Some(Area::Discover) && fits { Role::Discover } else { Role::Network }
            }
            // Priors and known graphs fit both a table and a lineage.
            (_, Some(_)) => Role::Lineage,
            _ if self.has_table => Role::Discover,
            _ => match in_view {
                Some(Area::Lineage) => Role::Lineage,
                Some(Area::Discover) => Role::Discover,
                _ if analysis.discover.is_empty() && !analysis.lineage.is_empty() => Role::Lineage,
                _ => Role::Discover,
            },
        }
    }

    /// Whether a file of dates or families is more likely a survey that has ids and dates among its columns.
    fn holds_observations(&self, item: &Item) -> bool {
        let (names, understood) = match &item.content {
            Ok(Content::Dates(dates))
                if dates.rows.iter().all(|row| row.hashes.is_empty() && row.file_name.is_none()) =>
            {
                (dates.rows.iter().map(|row| &row.sample).collect_vec(), 2 + usize::from(!dates.labels.rows.is_empty()))
            }
            Ok(Content::Labels(labels)) => (labels.rows.iter().map(|row| &row.sample).collect(), 2),
            _ => return false,
        };
        let others =
            item.table.as_ref().map_or(0, |sheets| sheets.outlines()[0].columns.len().saturating_sub(understood));
        let directory = Directory::new(&self.analysis.lineage.samples);
        let is_about_samples =
            !hashes(names.first()).is_empty() || names.iter().any(|name| directory.find(name) != Ok(Vec::new()));
        !is_about_samples
            && match self.in_view {
                Some(Area::Lineage | Area::Identify) => false,
                Some(Area::Discover) => others >= 1,
                _ => others >= 2,
            }
    }
}

fn gives_families(content: &Content) -> bool {
    matches!(content, Content::Labels(_)) || matches!(content, Content::Dates(dates) if !dates.labels.rows.is_empty())
}
