//! `dag-mcmc`: the sampler over graphs, with the edge reversal of Grzegorczyk and Husmeier (2008).

use rand::{Rng, RngExt};

use super::{
    Target,
    round::{Round, Scope},
    tempering::Replica,
};
use crate::discovery::{
    ancestry::{self, Graph},
    families::Places,
    logs,
    model::{Before, Model},
    tally::Tally,
};

pub struct DagReplica {
    graph: Graph,
    children: Vec<Vec<usize>>,
    /// Place 1 for the variables in `marked`, and 0 for the others.
    places: Places,
    marked: Vec<usize>,
}

impl DagReplica {
    fn parents<'a>(&self, model: &'a Model, child: usize) -> impl Iterator<Item = usize> + use<'a> {
        model.families[child].parents(self.graph[child] as usize)
    }

    /// Takes the edges into `child` out of the graph, until it is attached again.
    fn detach(&mut self, model: &Model, child: usize) {
        self.parents(model, child).for_each(|parent| self.children[parent].retain(|&other| other != child));
    }

    fn attach(&mut self, model: &Model, child: usize, family: usize) {
        self.graph[child] = family as u32;
        self.parents(model, child).for_each(|parent| self.children[parent].push(child));
    }

    /// The condition that no parent is one of `roots` or descends from one.
    fn outside(&mut self, roots: &[usize]) -> Before<'_> {
        self.marked.drain(..).for_each(|variable| self.places[variable] = 0);
        self.marked.extend(roots);
        roots.iter().for_each(|&root| self.places[root] = 1);
        let mut done = 0;
        while let Some(&variable) = self.marked.get(done) {
            done += 1;
            for &child in &self.children[variable] {
                if std::mem::replace(&mut self.places[child], 1) == 0 {
                    self.marked.push(child);
                }
            }
        }
        Before(&self.places, 1)
    }

    fn edges(&self) -> usize {
        self.children.iter().map(Vec::len).sum()
    }

    /// Proposes to turn a random edge round, with new parents for both of its ends.
    fn reverse(&mut self, model: &Model, power: f64, rng: &mut impl Rng) {
        let edges = self.edges();
        let mut all = (0..self.graph.len()).flat_map(|child| self.parents(model, child).map(move |tail| (tail, child)));
        let Some((tail, head)) = all.nth(rng.random_range(0..edges.max(1))) else { return };
        let link = |parent, child| model.links(parent).iter().find(|link| link.child == child);
        let (Some(forth), Some(back)) = (link(tail, head), link(head, tail)) else { return };
        let old = [tail, head].map(|end| self.graph[end] as usize);
        self.detach(model, tail);
        self.detach(model, head);
        // In either direction, the end that comes first may have no descendant of either end as a parent.
        let before = self.outside(&[tail, head]);
        let old_first = model.all(tail).tempered(power).sum(before);
        let new_first = model.all(head).tempered(power).draw(before, rng);
        let old_second = model.linked(forth).tempered(power).sum(self.outside(&[head]));
        let new_second = model.linked(back).tempered(power).draw(self.outside(&[tail]), rng);
        let mut families = old;
        if let Some(((head_family, first), (tail_family, second))) = new_first.zip(new_second) {
            let new_parents =
                model.families[head].parents(head_family).chain(model.families[tail].parents(tail_family));
            let choice = libm::log(edges as f64 / (self.edges() + new_parents.count()) as f64);
            if logs::accept(first + second - old_first - old_second + choice, rng) {
                families = [tail_family, head_family];
            }
        }
        self.attach(model, tail, families[0]);
        self.attach(model, head, families[1]);
    }
}

impl Replica for DagReplica {
    fn steps_a_swap(_: &Model) -> usize {
        1
    }

    fn open(state: Vec<usize>, target: &Target) -> Self {
        let (graph, children) = (vec![0; state.len()], vec![Vec::new(); state.len()]);
        let mut replica = Self { graph, children, places: Places::of(&[]), marked: Vec::new() };
        state.into_iter().enumerate().for_each(|(child, family)| replica.attach(&target.model, child, family));
        replica
    }

    fn close(self) -> Vec<usize> {
        self.graph.into_iter().map(|family| family as usize).collect()
    }

    fn sweep(&mut self, round: &Round, _: Scope, _: usize, power: f64, rng: &mut impl Rng) {
        let model = &round.target.model;
        for child in 0..self.graph.len() {
            self.detach(model, child);
            let family = model.all(child).tempered(power).draw_fitting(self.outside(&[child]), rng);
            self.attach(model, child, family);
            self.reverse(model, power, rng);
        }
    }

    fn preference(&mut self, target: &Target, _: usize, [colder, hotter]: [f64; 2]) -> f64 {
        let chosen = target.model.families.iter().zip(&self.graph);
        (colder - hotter) * chosen.map(|(families, &family)| families.weights[family as usize]).sum::<f64>()
    }

    fn sample(&mut self, round: &Round, _: usize, tally: &mut Tally, _: &mut impl Rng) -> Graph {
        let (model, mut shares) = (&round.target.model, Vec::new());
        for child in 0..self.graph.len() {
            model.all(child).visit(self.outside(&[child]), |family, weight| shares.push((family, weight)));
            tally.add(child, &shares);
            shares.clear();
        }
        self.graph.clone()
    }

    fn order(&self, target: &Target) -> Vec<usize> {
        ancestry::sort(&target.model, &self.graph, 0..self.graph.len())
    }
}
