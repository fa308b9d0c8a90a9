//! Tetrad's knowledge files: tiers, and forbidden and required edges. All of it is hard.

use itertools::Itertools;

use super::ReadError;
use crate::{
    beliefs::{Claim, Priors, Statement},
    limits, unicode,
};

#[derive(Clone, Copy)]
enum Section {
    Tiers,
    /// Further tiers, which are independent of all others.
    Structure,
    Edges(Claim),
    /// Pairs of lines: each name of the first with each of the second.
    Groups(Claim),
}

/// One line of `addtemporal` or `tierstructure`, such as `2* age sex`.
struct Tier<'a> {
    number: u32,
    /// `*`: no edges within the tier.
    is_separate: bool,
    /// `-`: edges only into the next tier.
    reaches_only_next: bool,
    names: Vec<&'a str>,
    line: usize,
}

/// Reads a knowledge file, or gives `None` for other text.
pub fn read(text: &str) -> Result<Option<Priors>, ReadError> {
    let text = unicode::composed(text);
    let mut lines = (1..)
        .zip(text.split(if text.contains('\n') { '\n' } else { '\r' }).map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !["//", "#", "```"].iter().any(|comment| line.starts_with(comment)));
    let first = lines.next().map_or("", |(_, line)| line);
    let (mut section, has_commas) = match first.to_lowercase().split_whitespace().collect_vec()[..] {
        ["/knowledge"] => (None, false),
        ["/knowledge", "comma"] => (None, true),
        _ if heading(first).is_some() => (heading(first), false),
        _ => return Ok(None),
    };
    let mut edges = Edges::default();
    let (mut tiers, mut structures) = (Vec::new(), vec![Vec::new()]);
    while let Some((line, text)) = lines.next() {
        let refuse = |cause: &str| Err(ReadError::at_line(line, cause));
        match (heading(text), section) {
            (Some(next), _) => {
                section = Some(next);
                structures.push(Vec::new());
            }
            (None, None) => return refuse("addtemporal, forbiddirect or requiredirect must come before this"),
            (None, Some(Section::Tiers)) => tiers.push(read_tier(line, text, has_commas)?),
            (None, Some(Section::Structure)) => {
                let last = structures.len() - 1;
                structures[last].push(read_tier(line, text, has_commas)?);
            }
            (None, Some(Section::Edges(claim))) => match names(line, text, has_commas)?[..] {
                [from, to] if from != to => edges.add(&[from], &[to], claim, line)?,
                _ if has_commas => return refuse("an edge is two different names with a comma between them"),
                _ => return refuse("an edge is two different names with a space between them"),
            },
            (None, Some(Section::Groups(claim))) => match lines.next().filter(|(_, next)| heading(next).is_none()) {
                Some((next_line, children)) => {
                    edges.add(
                        &names(line, text, has_commas)?,
                        &names(next_line, children, has_commas)?,
                        claim,
                        line,
                    )?;
                }
                None => return refuse("a group needs a second line, with the children"),
            },
        }
    }
    let tiers = arrange(tiers, &mut edges)?;
    // Priors hold one list of tiers. The others forbid each edge from a later tier to an earlier, as they do in Tetrad.
    for structure in structures {
        let line = structure.first().map_or(0, |tier| tier.line);
        let structure = arrange(structure, &mut edges)?;
        for [earlier, later] in structure.iter().array_combinations() {
            edges.add(later, earlier, Claim::Forbid, line)?;
        }
    }
    let statements = edges.0.into_iter().unique_by(|edge| (edge.claim.kind(), edge.from.clone(), edge.to.clone()));
    let tiers = tiers.into_iter().map(|tier| tier.into_iter().map(str::to_owned).collect()).collect_vec();
    Ok(Some(Priors { statements: statements.collect(), hard_tiers: !tiers.is_empty(), tiers }))
}

/// The names in a line. Quotes keep a name together that holds the separator.
fn names(line: usize, text: &str, has_commas: bool) -> Result<Vec<&str>, ReadError> {
    if text.contains('*') {
        return Err(ReadError::at_line(line, "wildcards are not read; list the variables by name"));
    }
    let is_separator = |character: char| if has_commas { character == ',' } else { character.is_whitespace() };
    let parts = text.split('"').enumerate();
    let names = parts.flat_map(|(index, part)| part.split(move |character| index % 2 == 0 && is_separator(character)));
    Ok(names.map(str::trim).filter(|name| !name.is_empty()).collect())
}

fn heading(line: &str) -> Option<Section> {
    let headings = [
        ("addtemporal", Section::Tiers),
        ("forbiddirect", Section::Edges(Claim::Forbid)),
        ("requiredirect", Section::Edges(Claim::Require)),
        ("forbiddengroup", Section::Groups(Claim::Forbid)),
        ("requiredgroup", Section::Groups(Claim::Require)),
    ];
    // The structure's name may follow.
    if line.split_whitespace().next()?.eq_ignore_ascii_case("tierstructure") {
        return Some(Section::Structure);
    }
    headings.into_iter().find_map(|(word, section)| line.eq_ignore_ascii_case(word).then_some(section))
}

fn read_tier(line: usize, text: &str, has_commas: bool) -> Result<Tier<'_>, ReadError> {
    let (label, members) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let number = label.trim_end_matches(['*', '-']).parse();
    Ok(Tier {
        number: number.map_err(|_| ReadError::at_line(line, format!("\"{label}\" is not the number of a tier")))?,
        is_separate: label.contains('*'),
        reaches_only_next: label.contains('-'),
        names: names(line, members, has_commas)?,
        line,
    })
}

/// Puts the tiers in order, and forbids the edges that their marks exclude.
fn arrange<'a>(mut lines: Vec<Tier<'a>>, edges: &mut Edges) -> Result<Vec<Vec<&'a str>>, ReadError> {
    limits::TIERED.check(lines.iter().map(|tier| tier.names.len()).sum::<usize>().max(lines.len()))?;
    let members = lines.iter().flat_map(|tier| tier.names.iter().map(|name| (*name, tier.line)));
    if let Some((name, line)) = members.duplicates_by(|(name, _)| *name).next() {
        return Err(ReadError::at_line(line, format!("\"{name}\" is in a tier already")));
    }
    lines.sort_by_key(|tier| tier.number);
    let mut tiers = Vec::new();
    for same in lines.chunk_by(|first, second| first.number == second.number) {
        let names = same.iter().flat_map(|tier| tier.names.iter().copied()).collect_vec();
        if same.iter().any(|tier| tier.is_separate) {
            edges.add(&names, &names, Claim::Forbid, same[0].line)?;
        }
        if same.iter().any(|tier| tier.reaches_only_next) {
            let beyond = lines.iter().filter(|tier| tier.number.saturating_sub(same[0].number) > 1);
            edges.add(
                &names,
                &beyond.flat_map(|tier| tier.names.clone()).collect_vec(),
                Claim::Forbid,
                same[0].line,
            )?;
        }
        if !names.is_empty() {
            tiers.push(names);
        }
    }
    Ok(tiers)
}

#[derive(Default)]
struct Edges(Vec<Statement>);

impl Edges {
    fn add(&mut self, parents: &[&str], children: &[&str], claim: Claim, line: usize) -> Result<(), ReadError> {
        limits::STATEMENTS.check(parents.len().saturating_mul(children.len()).saturating_add(self.0.len()))?;
        let pairs = parents.iter().cartesian_product(children).filter(|(from, to)| from != to);
        self.0.extend(pairs.map(|(from, to)| Statement { line: Some(line as u32), ..Statement::new(from, to, claim) }));
        Ok(())
    }
}

/// A name as Tetrad has it, with a dot for each space.
pub(super) fn spell(name: &str) -> String {
    name.replace(|character: char| character.is_whitespace() || matches!(character, '*' | '"'), ".")
}

/// Writes the tiers, and the forbidden and required edges.
pub(super) fn write(priors: &Priors) -> String {
    let tiers = priors.tiers.iter().filter(|tier| !tier.is_empty()).zip(1..);
    let tiers =
        tiers.map(|(tier, number): (_, u32)| format!("{number} {}\n", tier.iter().map(|name| spell(name)).join(" ")));
    let edges = |claim| {
        let edges = priors.statements.iter().filter(|statement| statement.claim == claim);
        edges.map(|edge| format!("{} {}\n", spell(&edge.from), spell(&edge.to))).join("")
    };
    format!(
        "/knowledge\naddtemporal\n{}\nforbiddirect\n{}\nrequiredirect\n{}",
        tiers.collect::<String>(),
        edges(Claim::Forbid),
        edges(Claim::Require)
    )
}
