//! The progress of several files that are read at once.

/// The share of each file that has been read.
pub struct Shares {
    each: Vec<f64>,
    sum: f64,
}

impl Shares {
    /// So many files, of which nothing is read yet.
    pub fn new(files: usize) -> Self {
        Self { each: vec![0.0; files], sum: 0.0 }
    }

    /// Notes how far one file has come, and gives the share of all. It never falls.
    pub fn advance(&mut self, file: usize, share: f64) -> f64 {
        let gain = (share - self.each[file]).max(0.0);
        self.each[file] += gain;
        self.sum += gain;
        (self.sum / self.each.len() as f64).min(1.0)
    }
}
