//! Installers, bundles, documents and other files that carry programs. `stemma_layers` takes off each layer.

use std::{cell::RefCell, rc::Rc};

use stemma_layers::{Member, Opened, Stub};

use super::{
    Step, Walk, Walked,
    hold::{Hold, Leaf},
};
use crate::{
    import::{Content, Item, ReadError, program},
    sample::{Cargo, Excerpt, Flag, Hiding, Layer, Sample, Wrapping, platform::Language},
};

/// The wrappers around a part of a walk.
#[derive(Clone, Default)]
pub(super) struct Surroundings {
    /// The outermost first.
    layers: Vec<Layer>,
    /// Where the name of the outermost starts in the part's path.
    name_start: usize,
    /// Where the path of the innermost ends in it.
    path_end: usize,
    /// How the innermost hid this part.
    hiding: Vec<Hiding>,
    /// Whether the innermost says that this part only starts the others.
    is_launcher: bool,
    /// The part's language, if the innermost states one.
    pub language: Option<Language>,
    /// The members of the innermost that have been met.
    pub leaves: Rc<RefCell<Vec<Leaf>>>,
}

impl Surroundings {
    pub(super) fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    /// The same, with the file at `path` as one more layer.
    fn with(&self, path: &str, layer: Layer) -> Self {
        let (name_start, own_start) = match self.is_empty() {
            true => [path.rfind('/').map_or(0, |slash| slash + 1); 2].into(),
            false => (self.name_start, self.path_end),
        };
        let name = path[own_start..].trim_start_matches('/').to_owned();
        let layer = Layer { name, hiding: self.hiding.clone(), ..layer };
        let layers = self.layers.iter().cloned().chain([layer]).collect();
        Self { layers, name_start, path_end: path.len(), ..Self::default() }
    }
}

impl Walk<'_> {
    /// The item of the program that this part is. Within a wrapper it is named by its path from there.
    pub(super) fn item_of(&self, bytes: &[u8], mut sample: Sample, cargo: Option<Cargo>) -> Item {
        if cargo.is_some() || !self.around.is_empty() {
            let (hashes, is_signed) = (sample.hashes.clone(), stemma_layers::signature(bytes).is_some());
            sample.flags.extend((self.around.is_launcher && sample.flags.is_empty()).then_some(Flag::Loader));
            let is_opened = cargo.as_ref().is_some_and(|cargo| cargo.program_bytes > 0);
            let is_launcher = self.around.is_launcher || (is_opened && sample.flags.contains(&Flag::Loader));
            let layer = Layer { hashes, size: bytes.len() as u64, is_signed, is_launcher, cargo, ..Layer::default() };
            let own = self.around.with(&self.path, layer);
            (sample.name, sample.nesting.layers) = (self.path[own.name_start..].to_owned(), own.layers);
        }
        Item::new(&self.path, bytes, Ok(Content::Samples(vec![sample])), None)
    }
}

/// Reads what a wrapper carries, and then what is left of it.
pub(super) fn walk(walk: &Walk, bytes: &[u8], mut opened: Opened) -> Walked {
    // A workbook may be meant as a table, whatever macros it has.
    let workbook = walk.read.filter(|_| opened.wrapping == Wrapping::Office && walk.around.is_empty());
    let table = match workbook.map(|read| read(&walk.path, bytes, walk.options)) {
        Some(Item { content: Ok(Content::Table(sheets)), .. }) => Some(sheets),
        Some(item @ Item { content: Ok(_), .. }) => return Ok(Some(item)),
        _ => None,
    };
    let with_table = |mut step: Step| {
        step.item.iter_mut().for_each(|item| item.table.clone_from(&table));
        (walk.report)(step);
    };
    let stub = std::mem::replace(&mut opened.stub, Stub::Known);
    let cargo = unload(&Walk { report: &with_table, ..walk.clone() }, bytes, opened);
    if walk.read.is_none() {
        return Ok(None);
    }
    match (cargo.program_bytes > 0, table) {
        (true, _) => rest_of(walk, bytes, stub, cargo),
        (false, Some(sheets)) => Ok(Some(Item::new(&walk.path, bytes, Ok(Content::Table(sheets)), None))),
        (false, None) => unopened(walk, bytes, &stub, cargo),
    }
}

/// Walks the members of a wrapper, and tells what came of them. They are reported together at the end, so a walk that
/// ends among them goes on after the wrapper.
pub(super) fn unload(walk: &Walk, bytes: &[u8], opened: Opened) -> Cargo {
    let Opened { wrapping, members, runtime, unread, .. } = opened;
    let inside = walk.inside();
    let rest = inside.as_ref().err().map(ToString::to_string).or(unread.map(|error| error.to_string()));
    let lost = members.iter().filter_map(|it| Some(format!("{}, as {}", it.name, it.content.as_ref().err()?)));
    let unread = rest.map(|cause| format!("what it carries, or some of that, as {cause}")).into_iter().chain(lost);
    let (unread, runtime) = (unread.collect(), runtime.into_iter().collect());
    let mut cargo = Cargo { wrapping, program_bytes: 0, unread, runtime, data: Excerpt::default() };
    let Ok(inside) = inside else { return cargo };

    let items = RefCell::new(Vec::new());
    let keep = |step: Step| {
        items.borrow_mut().extend(step.item);
        walk.tell(None);
    };
    let (hashes, size) = (stemma_programs::hashes(bytes).into(), bytes.len() as u64);
    let around = walk.around.with(&walk.path, Layer { hashes, size, ..Layer::default() });
    let mut inside = Walk { report: &keep, around, ..inside };
    for (index, Member { name, content, language, hiding, is_loader }) in members.into_iter().enumerate() {
        let Ok(content) = content else { continue };
        (inside.around.language, inside.around.hiding, inside.around.is_launcher) = (language, hiding, is_loader);
        inside.part(index, &name, |member| {
            member.budget.spend(1, content.len() as u64)?;
            member.open(&content)
        });
    }
    let mut hold = Hold { path: &walk.path, items: items.take(), leaves: inside.around.leaves.take() };
    hold.settle(&mut cargo, walk.around.layers.len());
    hold.items.into_iter().for_each(|item| walk.tell(Some(item)));
    cargo
}

/// The sample that a wrapper is without what it carries, unless it is a known tool's.
fn rest_of(walk: &Walk, bytes: &[u8], stub: Stub, cargo: Cargo) -> Walked {
    let (blanked, flag) = match stub {
        Stub::Known => return Ok(None),
        Stub::Program(blanked) => (blanked, None),
        Stub::Loader(blanked) => (blanked, Some(Flag::Loader)),
    };
    let Some(mut program) = program::read_any(&blanked, walk.around.language, walk.options)? else { return Ok(None) };
    program.hashes = stemma_programs::hashes(bytes);
    program.flags.extend(flag.filter(|flag| !program.flags.contains(flag)));
    Ok(Some(walk.item_of(bytes, program::sample(program, walk.options.now), Some(cargo))))
}

/// A wrapper that gave no program. Unless it is mostly a program itself, it is flagged, so that its code passes for
/// nobody's.
fn unopened(walk: &Walk, bytes: &[u8], stub: &Stub, mut cargo: Cargo) -> Walked {
    let flag = match stub {
        // It holds only data, as any program may.
        Stub::Program(_) if cargo.unread.count == 0 => return walk.read(bytes),
        Stub::Program(blanked)
            if 4 * blanked.iter().zip(bytes).filter(|(rest, all)| rest != all).count() < bytes.len() =>
        {
            None
        }
        Stub::Known => Some(Flag::Installer),
        Stub::Program(_) | Stub::Loader(_) => Some(Flag::Loader),
    };
    let is_all_data = cargo.unread.count == 0;
    if is_all_data {
        cargo.unread = Excerpt::from_iter(["what it carries, as that is no program that Stemma reads".to_owned()]);
    }
    match program::read_any(bytes, walk.around.language, walk.options)? {
        Some(mut program) => {
            if let Some(flag) = flag {
                program.flags.retain(|other| ![Flag::Installer, Flag::Loader].contains(other));
                program.flags.insert(0, flag);
            }
            Ok(Some(walk.item_of(bytes, program::sample(program, walk.options.now), Some(cargo))))
        }
        None if is_all_data && !walk.around.is_empty() => Ok(None),
        None => Err(ReadError::Unusable(format!(
            "this {} gave no program. {}",
            cargo.wrapping.name(),
            cargo.gap().unwrap_or_default().trim_end_matches('.')
        ))),
    }
}
