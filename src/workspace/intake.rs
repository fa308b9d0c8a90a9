//! Takes in the files of one drop, and says what each was taken for.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Changed, Destination, EditError, Kind, Receipt, Role, analysis_in, leave_out_furniture, own_work, routing::Router,
    take_lineages_as_known,
};
use crate::{
    analysis::{
        Analysis, Area, Notice, Study,
        identify::{IdentifyStudy, Placement, Shelf},
        lineage::{LineageStudy, Refused},
    },
    import::{Content, Item, ReadError},
    packed::Packed,
    text::counted,
    with_study,
};

/// The files of one drop, as they were read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dropped {
    /// In the order in which they are taken in.
    pub items: Vec<Packed<Item>>,
    /// Whether they come in no order, and must be sorted by path.
    pub is_unordered: bool,
    /// Where the user put them.
    pub destination: Destination,
    /// What the user has said that some kinds of file are for. Of two choices for a kind, the later counts.
    pub choices: Vec<(Kind, Role)>,
}

impl Dropped {
    /// Files in the order given, of which the user has said nothing.
    pub fn new(items: impl IntoIterator<Item = Item>, destination: Destination) -> Self {
        let items = items.into_iter().map(|item| Packed::new(&item)).collect();
        Self { items, is_unordered: false, destination, choices: Vec::new() }
    }

    pub(super) fn unpack(&self) -> Vec<Item> {
        let mut items = self.items.iter().map(Packed::unpack).collect_vec();
        if self.is_unordered {
            // Each reader of a refused zip says so.
            items.sort_by(|a, b| (&a.path, &a.sha256).cmp(&(&b.path, &b.sha256)));
            items.dedup_by(|a, b| (&a.path, &a.sha256) == (&b.path, &b.sha256));
        }
        leave_out_furniture(&mut items);
        items
    }
}

/// What the files of one kind were taken for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    /// The kind.
    pub kind: Kind,
    /// The files and their use, in words.
    pub text: String,
    /// What else they could be for.
    pub alternatives: Vec<Role>,
}

/// Tells of the files that could not be read, and of what the user could add so that they are.
pub(super) fn tell_refusals(receipt: &mut Receipt, items: &[Item]) {
    for Item { path, content, .. } in items {
        let Err(error) = content else { continue };
        receipt.notices.push(Notice::Failure(format!("{path}: {error}")));
        receipt.is_locked |= *error == ReadError::Password;
        receipt.undated.extend(matches!(error, ReadError::DateOrder { .. }).then(|| path.clone()));
    }
    receipt.may_be_raw = items.iter().all(|item| item.content == Err(ReadError::Unknown));
}

pub(super) fn receive(changed: &mut Changed, dropped: Dropped) {
    let mut items = dropped.unpack();
    if matches!(dropped.destination, Destination::Identify(Placement::On(Shelf::Library) | Placement::LibraryFolder)) {
        take_lineages_as_known(&mut items);
    }
    tell_refusals(&mut changed.receipt, &items);
    let destination = open_analysis(changed, &mut items).map_or(dropped.destination, Destination::Page);
    // Files that are refused beside samples go where those go.
    let is_alone = !changed.receipt.opened && items.iter().all(|item| Kind::of(item) != Some(Kind::Samples));
    let is_for_lineage =
        matches!(destination, Destination::Page(Some(Area::Lineage)) | Destination::Study(Area::Lineage));
    if is_alone && is_for_lineage && !changed.analysis.read_only {
        let refused = items.iter().filter_map(Refused::of).collect_vec();
        if !refused.is_empty() {
            changed.analysis.study_mut::<LineageStudy>().list_refused(refused);
        }
    }
    if !items.iter().any(|item| item.content.is_ok()) {
        return;
    }
    if changed.analysis.read_only {
        return changed.receipt.notices.push(Notice::Failure(EditError::ReadOnly.to_string()));
    }
    changed.receipt.opened = false;

    let router = Router::new(&changed.analysis, &items, destination, &dropped.choices);
    let roles = items.iter().map(|item| router.role(item)).collect_vec();
    let (for_samples, sizes) = (router.for_samples, shelf_sizes(&changed.analysis));
    let mut taken = describe(&items, &roles);
    let mut items = roles.into_iter().zip(items).map(|(role, item)| convert(role, item, for_samples)).collect_vec();

    // The last to take a file is shown, so a stray file among samples does not take the view.
    let mut areas = vec![Area::Network, Area::Discover, Area::Identify, Area::Lineage];
    areas.sort_by_key(|&area| for_samples.and_then(Role::area) == Some(area));
    for area in areas {
        let (roles, own): (Vec<_>, Vec<_>) = items.extract_if(.., |(role, _)| role.area() == Some(area)).unzip();
        if own.is_empty() {
            continue;
        }
        let has_data = |item: &Item| matches!(Kind::of(item), Some(Kind::Samples | Kind::Table));
        let replaces_demo =
            changed.analysis.demos.contains(&area) && own.iter().any(has_data) && for_samples != Some(Role::Clean);
        let before = replaces_demo.then(|| (changed.analysis.clone(), changed.receipt.clone()));
        if replaces_demo {
            changed.remove_demo(area);
        }
        let notices = match roles.into_iter().chain(for_samples).rfind(|role| role.area() == Some(area)) {
            Some(Role::Identify(placement)) => changed.analysis.study_mut::<IdentifyStudy>().receive_at(own, placement),
            Some(Role::Clean) => changed.analysis.study_mut::<LineageStudy>().receive_clean(own),
            _ => with_study!(area, S => changed.analysis.study_mut::<S>().receive(own)),
        };
        // Files that were all refused must not cost the demo.
        if let Some(before) = before.filter(|_| !own_work::has_data(&changed.analysis, area)) {
            (changed.analysis, changed.receipt) = before;
        }
        changed.tell(area, notices);
        changed.receipt.areas.push(area);
    }
    if let Some(Role::Identify(placement)) = for_samples {
        let sizes = if changed.receipt.replaced.contains(&Area::Identify) { [0; 2] } else { sizes };
        taken
            .iter_mut()
            .filter(|it| it.kind == Kind::Samples)
            .for_each(|it| tell_shelves(it, sizes, &changed.analysis, placement));
    }
    changed.receipt.taken = taken;
}

/// Opens the first saved analysis among the files, and gives the study that then comes into view.
fn open_analysis(changed: &mut Changed, items: &mut Vec<Item>) -> Option<Option<Area>> {
    for item in items.extract_if(.., |item| matches!(item.content, Ok(Content::Analysis(_)))) {
        if changed.receipt.opened {
            let message =
                format!("{}: only one analysis can be open at a time; the Search page takes several", item.path);
            changed.receipt.notices.push(Notice::Failure(message));
        } else if let Some(saved) = analysis_in(&item) {
            (changed.receipt.areas, changed.receipt.opened) = (saved.areas().into_iter().rev().collect(), true);
            changed.replace_all(saved, &item.path);
        }
    }
    changed.receipt.opened.then(|| changed.receipt.areas.last().copied())
}

/// Gives a file the content that its role asks for. A lineage lists the files that were not used beside its own.
fn convert(role: Role, mut item: Item, for_samples: Option<Role>) -> (Role, Item) {
    match (role, item.table.take()) {
        (Role::Table, Some(sheets)) => item.content = Ok(Content::Table(sheets)),
        (Role::Unused, _) if for_samples == Some(Role::Lineage) => {
            let unused =
                |content: Content| format!("this reads as {}, which a lineage does not use", content.description());
            item.content = item.content.and_then(|content| Err(ReadError::Unusable(unused(content))));
            return (Role::Lineage, item);
        }
        _ => {}
    }
    (role, item)
}

fn describe(items: &[Item], roles: &[Role]) -> Vec<Taken> {
    let mut groups: Vec<(Kind, Role, Vec<&Item>)> = Vec::new();
    for (item, &role) in items.iter().zip(roles) {
        let Some(kind) = Kind::of(item) else { continue };
        match groups.iter_mut().find(|group| (group.0, group.1) == (kind, role)) {
            Some(group) => group.2.push(item),
            None => groups.push((kind, role, vec![item])),
        }
    }
    let taken = |(kind, role, items): (Kind, Role, Vec<&Item>)| {
        let others =
            (items.len() > 1).then(|| format!(" and {}", counted(items.len() - 1, "other file", "other files")));
        let as_table = items.iter().all(|item| item.table.is_some()).then_some(Role::Table);
        Taken {
            kind,
            text: format!("{}{}: {}", items[0].path, others.unwrap_or_default(), role.describe(kind)),
            alternatives: kind.roles().iter().copied().chain(as_table).filter(|&other| other != role).collect(),
        }
    };
    groups.into_iter().map(taken).collect()
}

fn shelf_sizes(analysis: &Analysis) -> [usize; 2] {
    [analysis.identify.library.len(), analysis.identify.queries.len()]
}

/// Says how many samples went to each collection, and offers only the choices that would change that.
fn tell_shelves(taken: &mut Taken, before: [usize; 2], analysis: &Analysis, placement: Placement) {
    let now = shelf_sizes(analysis);
    let [known, new] = [0, 1].map(|shelf| now[shelf].saturating_sub(before[shelf]));
    let families = counted(analysis.identify.summary().families.len(), "family", "families");
    taken.text += &match (known, new) {
        (0, 0) => String::new(),
        (0, _) => format!(" ({new} new)"),
        _ => format!(" ({known} known and {new} new; the library has {families})"),
    };
    let is_as_now = |shelf| match shelf {
        Shelf::Library => (known > 0 && new == 0) || placement == Placement::LibraryFolder,
        Shelf::Queries => new > 0 && known == 0,
    };
    taken.alternatives.retain(|role| !matches!(role, Role::Identify(Placement::On(shelf)) if is_as_now(*shelf)));
}
