//! A number for each pair of versions. These tables are most of a large lineage's memory.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::Bytes;

/// A square table, row by row. Work that goes along a row is far quicker than work that goes down a column.
pub(super) struct Square<T> {
    side: usize,
    cells: Vec<T>,
}

impl<T: Copy> Square<T> {
    pub fn new(side: usize, value: T) -> Self {
        Self { side, cells: vec![value; side * side] }
    }

    /// A symmetric table. `up_to_diagonal` is asked for each row in turn.
    fn symmetric(side: usize, blank: T, mut up_to_diagonal: impl FnMut(usize, &mut [T])) -> Self {
        /// So many rows are mirrored together, so that each line of memory is fetched once.
        const BAND: usize = 64;
        let mut square = Self::new(side, blank);
        for start in (0..side).step_by(BAND) {
            let end = side.min(start + BAND);
            (start..end).for_each(|row| up_to_diagonal(row, &mut square.cells[row * side..][..=row]));
            for column in 0..end {
                (start.max(column)..end).for_each(|row| square.set(column, row, square.get(row, column)));
            }
        }
        square
    }

    pub fn side(&self) -> usize {
        self.side
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> T {
        self.cells[row * self.side + column]
    }

    #[inline]
    pub fn set(&mut self, row: usize, column: usize, value: T) {
        self.cells[row * self.side + column] = value;
    }
}

/// It travels to a worker of the same build as plain bytes, which are copied at once.
impl<T: Pod> Serialize for Square<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.side, Bytes::new(bytemuck::cast_slice(&self.cells))).serialize(serializer)
    }
}

impl<'de, T: Pod> Deserialize<'de> for Square<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (side, bytes) = <(usize, &Bytes)>::deserialize(deserializer)?;
        let mut square = Self::new(side, T::zeroed());
        bytemuck::cast_slice_mut(&mut square.cells).copy_from_slice(bytes);
        Ok(square)
    }
}

/// Symmetric counts, in as few bytes as the largest needs.
#[derive(Serialize, Deserialize)]
pub(super) enum Counts {
    Narrow(Square<u16>),
    Wide(Square<u32>),
}

impl Counts {
    /// `up_to_diagonal` is asked for each row in turn, and gives no count above `largest`.
    pub fn new(side: usize, largest: u32, mut up_to_diagonal: impl FnMut(usize) -> Vec<u32>) -> Self {
        if u16::try_from(largest).is_err() {
            return Self::Wide(Square::symmetric(side, 0, |row, cells| cells.copy_from_slice(&up_to_diagonal(row))));
        }
        Self::Narrow(Square::symmetric(side, 0, |row, cells| {
            cells.iter_mut().zip(up_to_diagonal(row)).for_each(|(cell, count)| *cell = count as u16);
        }))
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> u32 {
        match self {
            Self::Narrow(square) => square.get(row, column).into(),
            Self::Wide(square) => square.get(row, column),
        }
    }
}
