//! The most that Stemma takes. Past a limit, input is refused at once, and the message names the limit.

use serde::{Deserialize, Serialize};

/// One stated limit.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// What is counted, as it reads after the number.
    pub what: &'static str,
    /// The most allowed.
    pub most: u64,
}

/// An input is past a limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("this is over the limit of {most} {what}")]
pub struct OverLimit {
    /// What is counted.
    pub what: String,
    /// The most allowed.
    pub most: u64,
}

impl Limit {
    /// Refuses a count past the limit.
    pub fn check(self, count: usize) -> Result<(), OverLimit> {
        if count as u64 > self.most { Err(self.exceeded()) } else { Ok(()) }
    }

    /// The refusal for this limit.
    pub fn exceeded(self) -> OverLimit {
        OverLimit { what: self.what.to_owned(), most: self.most }
    }
}

/// The size of one file, as dropped or once unpacked.
pub const FILE_MEGABYTES: Limit = Limit { what: "MB in one file", most: 512 };
/// The text of a script, whose tokens take up to 60 times as much.
pub const SCRIPT_MEGABYTES: Limit = Limit { what: "MB in a script", most: 24 };
/// The user's rules, together. All of capa's are under 2 MB.
pub const RULE_MEGABYTES: Limit = Limit { what: "MB of rules", most: 16 };
/// All that one archive unpacks to, archives within it included.
pub const ARCHIVE_MEGABYTES: Limit = Limit { what: "MB unpacked from one archive", most: 4096 };
/// The members of one installer, bundle or other wrapper, which are in memory together.
pub const WRAPPER_MEGABYTES: Limit = Limit { what: "MB unpacked from one wrapper", most: 512 };
/// The files in one archive, archives within it included.
pub const ARCHIVE_FILES: Limit = Limit { what: "files in one archive", most: 100_000 };
/// The encrypted files in one RAR, each of which has a key that is slow to derive.
pub const ENCRYPTED_FILES: Limit = Limit { what: "encrypted files in one RAR", most: 10_000 };
/// Archives and wrappers within each other.
pub const ARCHIVE_DEPTH: Limit = Limit { what: "archives and wrappers within each other", most: 8 };
/// The dictionary that a 7z or xz file asks for. In a zip, a dictionary grows no larger than its file.
pub const DICTIONARY_MEGABYTES: Limit = Limit { what: "MB in a compression dictionary", most: 512 };
/// The list of files in a 7z, once unpacked.
pub const LISTING_MEGABYTES: Limit = Limit { what: "MB in an archive's list of files", most: 32 };
/// Nesting in the parts of a JSON or XML file that are read.
pub const DEPTH: Limit = Limit { what: "levels of nesting", most: 128 };
/// The rows of a table.
pub const ROWS: Limit = Limit { what: "rows", most: 2_000_000 };
/// The columns of any sheet, such as a library with one column an attribute.
pub const COLUMNS: Limit = Limit { what: "columns", most: 50_000 };
/// Rows times columns.
pub const CELLS: Limit = Limit { what: "cells in a table", most: 100_000_000 };
/// The variables of a table or a network.
pub const VARIABLES: Limit = Limit { what: "variables", most: 1_000 };
/// The states of one variable.
pub const STATES: Limit = Limit { what: "states of one variable", most: 255 };
/// The rows of a priors file or a known graph.
pub const STATEMENTS: Limit = Limit { what: "statements in a priors file or edges in a known graph", most: 1_000_000 };
/// The names in a tiers file, each pair of which is a belief.
pub const TIERED: Limit = Limit { what: "names in tiers", most: 2_000 };
/// The conditional tables of a network, together.
pub const TABLE_ENTRIES: Limit = Limit { what: "probabilities in the tables of a network", most: 5_000_000 };
/// The tables that an exact query builds, together.
pub const CLIQUE_ENTRIES: Limit = Limit { what: "entries in the tables of an exact query", most: 50_000_000 };
/// Whether memory ends at 4 GB, as it does in the page.
pub const HAS_SMALL_MEMORY: bool = usize::BITS == 32;
/// The programs that are added to a lineage together. It keeps counts and scores for each pair of them.
pub const LINEAGE_DROP: Limit =
    Limit { what: "samples added to a lineage at once", most: if HAS_SMALL_MEMORY { 5_000 } else { 10_000 } };
/// The programs of one lineage. A case that began with a full drop still has room to grow.
pub const LINEAGE_SAMPLES: Limit = Limit { what: "samples in a lineage", most: LINEAGE_DROP.most + 500 };
/// The versions of one family, as the variables of the paper's network.
pub const PAPER_VERSIONS: Limit = Limit { what: "versions of one family in the paper's model", most: 2_000 };
/// The known-clean files of one lineage.
pub const CLEAN_FILES: Limit = Limit { what: "known-clean files", most: 500 };
/// The packed tables and attributes on the page's main thread, those that Undo keeps included. Saving needs up to
/// three times as much in a worker, whose memory ends at 4 GB.
pub const PAGE_MEGABYTES: Limit = Limit { what: "MB of tables and attributes in the page", most: 768 };
/// The samples of a library.
pub const LIBRARY_SAMPLES: Limit = Limit { what: "samples in a library", most: 200_000 };

/// A count of bytes as the megabytes that the limits count, rounded up.
pub fn megabytes(bytes: u64) -> usize {
    usize::try_from(bytes.div_ceil(1 << 20)).unwrap_or(usize::MAX)
}
