//! Numbering the small subsets of a set.

/// The number of ways to choose `size` of `count`.
pub fn choose(count: usize, size: usize) -> f64 {
    if size > count {
        0.0
    } else {
        (0..size).fold(1.0, |ways, taken| ways * (count - taken) as f64 / (taken + 1) as f64)
    }
}

/// The number of subsets of at most `size` of `count`.
pub fn choose_up_to(count: usize, size: usize) -> f64 {
    (0..=size).map(|size| choose(count, size)).sum()
}

/// Ranks subsets of one size in colex order, where those within the first `n` elements come first, for every `n`.
pub struct Colex {
    stride: usize,
    binomials: Vec<usize>,
}

impl Colex {
    /// For subsets of at most `size` of `count` elements.
    pub fn new(count: usize, size: usize) -> Self {
        let binomials = (0..=count).flat_map(|count| (0..=size).map(move |size| choose(count, size) as usize));
        Self { stride: size + 1, binomials: binomials.collect() }
    }

    /// The number of subsets of this size within the first `count` elements.
    pub fn count(&self, count: usize, size: usize) -> usize {
        self.binomials[count * self.stride + size]
    }

    /// The rank of a subset, given in ascending order, among those of its size.
    pub fn rank(&self, elements: impl Iterator<Item = usize>) -> usize {
        elements.enumerate().map(|(place, element)| self.count(element, place + 1)).sum()
    }

    /// The rank of a subset with one more element.
    #[inline]
    pub fn rank_with(&self, subset: &[usize], added: usize) -> usize {
        let (mut rank, mut below) = (0, 0);
        for (place, &element) in subset.iter().enumerate() {
            rank += self.count(element, place + 1 + usize::from(element > added));
            below += usize::from(element < added);
        }
        rank + self.count(added, below + 1)
    }

    /// The ranks of a subset without each of its elements, from the last, given its own rank.
    pub fn ranks_without(&self, subset: &[usize], rank: usize) -> impl Iterator<Item = usize> {
        subset.iter().enumerate().rev().scan(rank, |rank, (place, &element)| {
            let without = *rank - self.count(element, place + 1);
            *rank = without + self.count(element, place);
            Some(without)
        })
    }
}

/// Steps an ascending subset to the next in colex order.
pub fn advance(subset: &mut [usize]) {
    for place in 0..subset.len() {
        if subset.get(place + 1) != Some(&(subset[place] + 1)) {
            subset[place] += 1;
            return;
        }
        subset[place] = place;
    }
}

/// The bits of a mask that are set, ascending.
#[inline]
pub fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
}
