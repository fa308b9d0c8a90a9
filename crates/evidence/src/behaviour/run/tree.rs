//! The processes of a run, and what each did.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{Course, Process, text::shorten};

const LONGEST_NAME: usize = 200;
const LONGEST_COMMAND: usize = 1024;

/// A process as a report lists it. What the report leaves out is empty.
#[derive(Default)]
pub struct Started<'a> {
    /// Its id.
    pub id: &'a str,
    /// That of its parent.
    pub parent: &'a str,
    /// The name or the path of its program.
    pub program: &'a str,
    /// Its command line.
    pub command: &'a str,
}

/// Stands for one process of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor(usize);

struct Node {
    title: String,
    command: String,
    children: Vec<usize>,
    behaviours: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    roots: Vec<usize>,
    /// A system uses an id again, so this holds the latest process of each.
    by_id: FxHashMap<String, usize>,
}

impl Tree {
    pub fn add(&mut self, Started { id, parent, program, command }: Started) -> Actor {
        let name = shorten(program.rsplit(['\\', '/']).next().unwrap_or(program), LONGEST_NAME);
        let title = match (name.as_str(), shorten(id, LONGEST_NAME).as_str()) {
            ("", "") => "the first process".to_owned(),
            ("", id) => format!("process {id}"),
            (_, "") => name,
            (_, id) => format!("{name} (process {id})"),
        };
        let index = self.nodes.len();
        match self.find(parent) {
            Some(Actor(parent)) => self.nodes[parent].children.push(index),
            None => self.roots.push(index),
        }
        self.by_id.extend((!id.is_empty()).then(|| (id.to_owned(), index)));
        let command = shorten(command.trim(), LONGEST_COMMAND);
        self.nodes.push(Node { title, command, children: Vec::new(), behaviours: BTreeSet::new() });
        Actor(index)
    }

    pub fn find(&self, id: &str) -> Option<Actor> {
        self.by_id.get(id).copied().map(Actor)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn title(&self, actor: Actor) -> &str {
        &self.nodes[actor.0].title
    }

    pub fn credit(&mut self, actor: Actor, behaviours: &[&str]) {
        self.nodes[actor.0].behaviours.extend(behaviours.iter().map(|name| (*name).to_owned()));
    }

    pub fn into_processes(self) -> Vec<Process> {
        let mut waiting: Vec<(usize, u32)> = self.roots.iter().rev().map(|&root| (root, 0)).collect();
        let mut processes = Vec::new();
        while let Some((index, depth)) = waiting.pop().filter(|_| processes.len() < Course::MOST) {
            let Node { title, command, children, behaviours } = &self.nodes[index];
            let behaviours = behaviours.iter().cloned().collect();
            processes.push(Process { depth, title: title.clone(), command: command.clone(), behaviours });
            waiting.extend(children.iter().rev().map(|&child| (child, depth + 1)));
        }
        processes
    }
}
