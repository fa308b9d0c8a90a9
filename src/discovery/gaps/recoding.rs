//! The form in which a table's gaps are drawn, and the way back from it.

use itertools::{Itertools, izip};

use crate::discovery::{
    Column, Layout, Score,
    blocks::{FEW_STATES, Forms, group_means},
    measured::{curves::Curves, scale},
};

/// What was done to one column.
#[derive(Default)]
pub(super) struct Recoding {
    /// For each row, the mean of its group, which was taken from it. A table without groups has none.
    means: Vec<f64>,
    /// The steps of a scale that was made numbers.
    steps: Option<Steps>,
}

struct Steps {
    arity: u8,
    /// Each step that occurs, with its number.
    numbers: Vec<(u8, f64)>,
}

/// A table with its measurements on the scale on which `score` takes them, and less the means of their groups. A long
/// ordered scale becomes numbers too, since its combinations with others are too many to count.
pub(super) fn recode(
    columns: &[Column],
    layout: &Layout,
    score: Score,
    alive: &dyn Fn(),
) -> (Vec<Column>, Curves, Vec<Recoding>) {
    let is_long = |&own: &usize| columns[own].states().is_some_and(|(arity, _)| arity > FEW_STATES);
    let layout = Layout { scales: layout.scales.iter().copied().filter(is_long).collect(), ..layout.clone() };
    let has_numbers = !layout.scales.is_empty() || columns.iter().any(|column| column.measurements().is_some());
    let Forms { columns: mut recoded, curves } = if score == Score::Auto && has_numbers {
        Forms::choose(columns, &layout, alive)
    } else {
        Forms { columns: scale::own(columns.to_vec()), curves: Curves::default() }
    };
    let recoding = |(original, recoded): (&Column, &mut Column)| {
        let Column::Measurements(values) = recoded else { return Recoding::default() };
        let steps = original.states().map(|(arity, cells)| {
            let seen = izip!(cells.iter().copied(), values.iter().copied()).filter(|&(cell, _)| cell != Column::GAP);
            Steps { arity, numbers: seen.unique_by(|&(cell, _)| cell).collect() }
        });
        let means = layout.groups.as_ref().map(|groups| group_means(values, Some(groups))).unwrap_or_default();
        izip!(values, &means).for_each(|(value, mean)| *value -= mean);
        Recoding { means, steps }
    };
    let recodings = izip!(columns, &mut recoded).map(recoding).collect();
    (recoded, curves, recodings)
}

impl Recoding {
    /// A filled column with the means of its groups again. A scale gets the step that is nearest to each number.
    pub fn undo(&self, filled: &Column) -> Column {
        let Column::Measurements(mut values) = filled.clone() else { return filled.clone() };
        izip!(&mut values, &self.means).for_each(|(value, mean)| *value += mean);
        let Some(Steps { arity, numbers }) = &self.steps else { return Column::Measurements(values) };
        let nearest = |value: f64| {
            let step = numbers.iter().min_by(|one, other| (one.1 - value).abs().total_cmp(&(other.1 - value).abs()));
            step.map_or(0, |&(step, _)| step)
        };
        Column::States { arity: *arity, cells: values.into_iter().map(nearest).collect() }
    }
}
