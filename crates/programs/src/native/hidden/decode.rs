//! Puts what a cipher gives in a function's memory.

use super::{
    arithmetic::extend,
    built::Cell,
    cipher::Cipher,
    trace::Trace,
    value::{Linear, Place, Root},
};

/// No more ciphers of one function are kept. A vectorised loop comes in several forms.
const MOST_CIPHERS: usize = 6;
/// An entry of a table of strings has no more words than this.
const LARGEST_ENTRY: u64 = 6;
const MOST_ENTRIES: u64 = 1024;

impl Trace<'_> {
    /// Writes what the best of some ciphers gives, and tells where. Those that need arguments are kept for the callers.
    pub fn decode(&mut self, ciphers: Vec<Cipher>, at: u64) -> Option<Place> {
        if ciphers.iter().any(|cipher| cipher.table().is_some() && !cipher.is_open()) {
            self.decode_table(&ciphers, at);
            return None;
        }
        let (cells, mut readings) = (&mut self.state.cells, Vec::new());
        for cipher in ciphers {
            match cipher.undo(cells) {
                Some(plain) => readings.push((plain, cipher.to)),
                None if cipher.is_open() && self.ciphers.len() < MOST_CIPHERS => {
                    self.ciphers.push(cipher.exported(cells));
                }
                None => {}
            }
        }
        let (plain, to) = readings.into_iter().rev().max_by_key(|(plain, _)| plain.score)?;
        let to = to.map(|to| to.place).filter(|to| to.root != Root::Zero);
        let to = to.unwrap_or(Place { root: Root::Result(at), offset: 0 });
        cells.write(to, &plain.bytes, Cell { stored_at: at, is_first: true, is_from_loop: true, ..Cell::default() });
        cells.end_at(to.plus(plain.bytes.len() as i64));
        Some(to)
    }

    /// Decodes entries while they give text. Their size is the distance to the first one that does so after the first.
    fn decode_table(&mut self, ciphers: &[Cipher], at: u64) {
        let word = self.state.word as u64;
        let mut decodes = |distance: u64| self.decode_entry(ciphers, distance, at).is_some();
        if decodes(0)
            && let Some(size) = (1..=LARGEST_ENTRY).map(|words| words * word).find(|&size| decodes(size))
        {
            (2..MOST_ENTRIES).all(|index| decodes(index * size));
        }
    }

    fn decode_entry(&mut self, ciphers: &[Cipher], distance: u64, at: u64) -> Option<()> {
        let field = |root| {
            let Root::Entry { address, size } = root else { return None };
            let field = Linear::fixed(Root::Image, address.wrapping_add(distance) as i64);
            Some(extend(self.state.cells.load(field, size.into()), size.into(), false))
        };
        let entries = ciphers.iter().filter_map(|cipher| cipher.with_values(self.state.word, field));
        let place = self.decode(entries.filter(|it| it.table().is_none() && !it.is_open()).collect(), at)?;
        self.state.cells.pass(place, at);
        Some(())
    }
}
