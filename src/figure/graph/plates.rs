//! Places for the marks and labels of edges.

use itertools::Itertools;

use super::route::Route;
use crate::figure::canvas::Rectangle;

/// Among more edges than this, every place covers some line, and looking for the best would slow each redraw.
const MOST_SEARCHED: usize = 40;
/// How many orders of choosing are tried.
const ATTEMPTS: usize = 6;
/// The space between two plates, without which their numbers read as one.
const GAP: f64 = 2.0;

/// For each route, a plate of its size that covers no other plate and no obstacle. Where there is no room for all,
/// earlier routes choose first.
pub(super) fn place(routes: &[(&Route, (f64, f64))], obstacles: Vec<Rectangle>) -> Vec<Option<Rectangle>> {
    let spots = |&(route, (width, height)): &(&Route, (f64, f64))| {
        let plate = |(x, y): (f64, f64)| Rectangle::new(x - width / 2.0, y - height / 2.0, width, height);
        route.spots().filter(|_| width > 0.0).map(plate).collect_vec()
    };
    let mut options = routes.iter().map(spots).collect_vec();
    let mut order = (0..routes.len()).collect_vec();
    if routes.len() > MOST_SEARCHED {
        return choose(&options, &order, obstacles);
    }

    let traces = routes.iter().map(|(route, _)| route.trace()).collect_vec();
    let lines_under = |plate: &Rectangle| {
        traces.iter().filter(|trace| trace.iter().any(|&(x, y)| plate.covers(Rectangle::new(x, y, 0.0, 0.0)))).count()
    };
    options.iter_mut().for_each(|plates| plates.sort_by_cached_key(lines_under));
    for _ in 0..ATTEMPTS {
        let plates = choose(&options, &order, obstacles.clone());
        let is_served = |&index: &usize| plates[index].is_some() || options[index].is_empty();
        if order.iter().all(is_served) {
            return plates;
        }
        // Those that were left out choose first next time.
        order.sort_by_key(is_served);
    }
    order.sort_unstable();
    choose(&options, &order, obstacles)
}

/// Gives each in turn the first of its options that is still free.
fn choose(options: &[Vec<Rectangle>], order: &[usize], mut taken: Vec<Rectangle>) -> Vec<Option<Rectangle>> {
    let mut plates = vec![None; options.len()];
    for &index in order {
        plates[index] = options[index].iter().copied().find(|plate| !taken.iter().any(|other| other.overlaps(plate)));
        taken.extend(plates[index].map(|plate| plate.grown(GAP)));
    }
    plates
}
