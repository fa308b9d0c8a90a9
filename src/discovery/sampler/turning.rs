//! Turns the edges of a graph round where that makes it heavier, to start some chains from another mode.
//!
//! For an edge to turn in an order, the descendants of one end must pass the ancestors of the other. Among many
//! variables that may not happen in a whole run, and chains that all began on one side would agree on it.

use itertools::Itertools;

use super::Target;
use crate::discovery::{
    Knowledge,
    ancestry::{self, Graph},
    best,
    families::Places,
    model::{Before, Model},
};

/// The nats that a turn must gain. The chains make smaller ones by themselves.
const LEAST_GAIN: f64 = 3.0;

/// An order with a heavier best graph than that within `order`, if turns lead to one.
pub fn heavier(Target { model, prior, .. }: &Target, knowledge: &Knowledge, order: &[usize]) -> Option<Vec<usize>> {
    // The turns take no account of what is known or believed of order.
    let found = model.feasible_order(knowledge, turned(model, order)?).ok()?;
    let weight = |order: &[usize]| best::within(model, prior, order).log_score;
    (weight(&found) > weight(order)).then_some(found)
}

/// An order that fits the best graph within `order` after every turn that gains, unless none does.
fn turned(model: &Model, order: &[usize]) -> Option<Vec<usize>> {
    let mut graph: Graph = best::families_within(model, order).into_iter().map(|family| family as u32).collect();
    let first = graph.clone();
    loop {
        let mut children = vec![Vec::new(); graph.len()];
        let parents = |child: usize| model.parents(child, graph[child] as usize).map(move |parent| (parent, child));
        let edges = (0..graph.len()).flat_map(parents).collect_vec();
        edges.iter().for_each(|&(from, to)| children[from].push(to));
        let gainful = |&(from, to): &(usize, usize)| turn(model, &graph, &children, from, to);
        let Some(families) = edges.iter().find_map(gainful) else { break };
        families.into_iter().for_each(|(child, family)| graph[child] = family as u32);
    }
    (graph != first).then(|| ancestry::sort(model, &graph, order.iter().copied()))
}

/// The best families of an edge's ends with that edge turned, if they gain enough.
fn turn(model: &Model, graph: &Graph, children: &[Vec<usize>], from: usize, to: usize) -> Option<[(usize, usize); 2]> {
    let back = model.links(to).iter().find(|link| link.child == from)?;
    let weight = |child: usize, family: usize| model.families[child].weights[family];
    let least = weight(from, graph[from] as usize) + weight(to, graph[to] as usize) + LEAST_GAIN;
    // Both ends lose their parents, which cuts the paths between them.
    let below = |roots: &[usize]| {
        let (mut places, mut open) = (Places::of(roots), roots.to_vec());
        while let Some(next) = open.pop() {
            let others = children[next].iter().filter(|&&child| child != from && child != to);
            open.extend(others.filter(|&&child| std::mem::replace(&mut places[child], 1) == 0));
        }
        places
    };
    let first = model.all(to).best(Before(&below(&[from, to]), 1))?;
    let second = model.linked(back).best(Before(&below(&[from]), 1))?;
    (weight(to, first) + weight(from, second) > least).then_some([(to, first), (from, second)])
}
