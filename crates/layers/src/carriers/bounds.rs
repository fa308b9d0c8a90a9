//! Where a carried program ends. Its headers do not tell whether it has an overlay, so its surroundings must.

use stemma_programs::{Place, is_opaque};

use super::{Site, number, search::Form};

/// The most bytes of a carrier's own before or after a file, such as a mark, a size and a key.
const LONGEST_LABEL: usize = 64;
/// So much of what follows a program in a section is tested for being compressed.
const SAMPLE: usize = 4096;
const WORD: usize = 4;
/// How the names begin of the sections that a linker fills from all of a program's parts, in lower case.
const COMMON_SECTIONS: [&str; 8] = ["text", "code", "data", "rdata", "rodata", "const", "noptrdata", "rsrc"];

/// The size of the program whose headers describe so many bytes, or `None` if little but its headers is there.
pub fn of_program(site: &Site, described: u64) -> Option<usize> {
    let rest = site.rest();
    let is_shared = match &site.area.place {
        Place::Section(name) => site.start > site.area.range.start || is_common(name),
        _ => false,
    };
    if described > rest.len() as u64 {
        // Linkers and loaders hold headers as templates.
        let is_cut_short = (!is_shared && site.lead <= LONGEST_LABEL) || described / 2 < rest.len() as u64;
        return is_cut_short.then_some(rest.len());
    }
    let least = described as usize;
    Some(if is_shared { in_section(site, least) } else { in_own_area(site, least) })
}

/// A segment has a number for its name.
fn is_common(section: &str) -> bool {
    let name = section.trim_start_matches(['.', '_']).to_lowercase();
    name.parse::<u32>().is_ok() || COMMON_SECTIONS.iter().any(|start| name.starts_with(start))
}

/// A resource, an overlay or a section of its own holds nothing but what was put there.
fn in_own_area(site: &Site, least: usize) -> usize {
    let rest = site.rest();
    let has_exact_size = !matches!(site.area.place, Place::Overlay | Place::Signature);
    let next = next_program(site, least);
    if next.is_some_and(|next| is_label(&rest[least..next])) {
        // The next program may be the overlay of this one, if a size says so.
        return size_before(site, site.lead.min(LONGEST_LABEL), least).unwrap_or(least);
    }
    if has_exact_size && site.lead == 0 {
        return rest.len();
    }
    let footer = rest.len().saturating_sub(LONGEST_LABEL).max(least)..rest.len();
    let size_after = footer.clone().find_map(|at| size_at(rest, at).filter(|size| (footer.start..=at).contains(size)));
    let stated = size_before(site, site.lead.min(LONGEST_LABEL), least).or(size_after);
    stated.unwrap_or(if is_label(&rest[least..]) { least } else { rest.len() })
}

/// Other data follows a program in a section.
fn in_section(site: &Site, least: usize) -> usize {
    let rest = site.rest();
    // .NET writes the size of a resource before it.
    if let Some(size) = size_before(site, WORD, least).filter(|_| site.carrier.outline.is_managed) {
        return size;
    }
    // An installer without its overlay would be the same program, whatever it installs.
    let goes_on = |size: usize| is_opaque(&rest[size..rest.len().min(size + SAMPLE)]);
    if !goes_on(least) {
        return least;
    }
    // An array in C is often declared together with its size. Other numbers lie near it too.
    let most = next_program(site, least).unwrap_or(rest.len());
    let mut words = (least..most).filter(|at| (site.start + at).is_multiple_of(WORD));
    let after = words.find_map(|at| size_at(rest, at).filter(|&size| (least..=at).contains(&size) && at - size < WORD));
    after.or_else(|| size_before(site, LONGEST_LABEL, least).filter(|&size| !goes_on(size))).unwrap_or(most)
}

/// The smallest number in the `reach` bytes before the file that could be its size.
fn size_before(site: &Site, reach: usize, least: usize) -> Option<usize> {
    let label = &site.carrier.bytes[site.start.saturating_sub(reach)..site.start];
    let sizes = (0..label.len()).filter_map(|at| size_at(label, at));
    sizes.filter(|size| (least..=site.rest().len()).contains(size)).min()
}

fn size_at(bytes: &[u8], offset: usize) -> Option<usize> {
    number::<WORD>(bytes, offset).map(|size| size as usize)
}

/// The distance to the next program that may start in the area, at least `least` bytes on.
fn next_program(site: &Site, least: usize) -> Option<usize> {
    let candidates = &site.carrier.candidates;
    let later = &candidates[candidates.partition_point(|candidate| candidate.start < site.start + least)..];
    let mut within = later.iter().take_while(|candidate| candidate.start < site.area.range.end);
    within.find(|candidate| matches!(candidate.form, Form::Program(_))).map(|next| next.start - site.start)
}

/// Whether these bytes are too few to be an overlay, apart from padding.
fn is_label(bytes: &[u8]) -> bool {
    bytes.iter().filter(|&&byte| byte != 0).nth(LONGEST_LABEL).is_none()
}
