//! What rules found in a sample.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    behaviour::roles,
    packed::Packed,
    sample,
    saved::convert::{Opened, Stores, choice, record},
};

choice! {
    /// How a behaviour is known.
    Basis: sample::Basis {
        /// It was seen in a run.
        Did,
        /// It was seen in code.
        CanDo,
        /// The report states a technique that means it.
        Stated,
    }
}

record! {
    /// One place where a rule matched.
    Site: sample::Site {
        /// The function or the process. It is empty for the file or the run as a whole.
        place: String,
        /// The function's address, in hex.
        address: Option<String>,
        /// The calls, strings and constants that the rule rests on.
        clues: Vec<String>,
    }
}

record! {
    /// A rule that matched.
    Behaviour: sample::Behaviour {
        /// The rule's name.
        rule: String,
        /// Whether the rule is Stemma's, and not the user's.
        built_in: bool,
        /// How it is known.
        basis: Basis,
        /// The ATT&CK tactic that it is listed under, or nothing.
        tactic: String,
        /// The ids of its ATT&CK techniques.
        techniques: Vec<String>,
        /// The paper's tasks that it shows.
        tasks: Vec<String>,
        /// The runtime or library in whose code alone it matched.
        runtime: Option<String>,
        /// In how many places it matched.
        count: u32,
        /// The first few of those.
        sites: Vec<Site>,
    }
}

record! {
    /// The functions and strings that a rule's matches rest on.
    Grounds: sample::Grounds {
        /// An address in each function.
        functions: BTreeSet<u64>,
        /// The attributes of the strings.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        strings: BTreeSet<String>,
    }
}

record! {
    /// A rule of the user's that could not be evaluated.
    Skipped: sample::Skipped {
        /// Its name.
        rule: String,
        /// Why.
        cause: String,
        /// Whether its other alternatives were still evaluated.
        in_part: bool,
    }
}

choice! {
    /// A kind of indicator.
    Indicator: sample::Indicator {
        /// A host name or an address.
        Host,
        /// A URL.
        Url,
        /// A mutex.
        Mutex,
        /// A command line.
        Command,
        /// What a behaviour of persistence rests on.
        Persistence,
        /// A file that was dropped or written.
        File,
    }
}

record! {
    /// The indicators of one kind.
    Indicators: sample::Indicators {
        /// Their kind.
        kind: Indicator,
        /// Whether a run used them, or the file only holds them.
        basis: Basis,
        /// How many there are.
        count: u32,
        /// The first of them.
        values: Vec<String>,
    }
}

record! {
    /// What a report itself concludes.
    Claims: sample::Claims {
        /// The families that it names.
        families: Vec<String>,
        /// The fields of its configurations, each with its value.
        configuration: Vec<(String, String)>,
        /// Its signatures, each with its description.
        signatures: Vec<(String, String)>,
    }
}

record! {
    /// All that rules, and the reader, found in a sample.
    Observed: sample::Observed {
        /// The rules that matched.
        behaviours: Vec<Behaviour>,
        /// The grounds of those, by the rule's name. A rule that needs no function or string to match has none.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        grounds: BTreeMap<String, Grounds>,
        /// The user's rules that could not be evaluated.
        skipped: Vec<Skipped>,
        /// Its hosts, commands and the like.
        digest: Vec<Indicators>,
        /// The strings and APIs that were decoded.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        hidden: Vec<Hidden>,
        /// What its report concludes.
        claims: Claims,
        /// Whether it is an executable whose code was not decoded.
        lacks_code: bool,
        /// The names that its report gives its file, and under which a sandbox ran it, in lower case.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        run_names: Vec<String>,
        /// How its run went, if it is the record of one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        course: Option<Course>,
    }
}

choice! {
    /// How much a sample did in its run.
    Activity: sample::Activity {
        /// It changed, started, took or contacted something.
        Active,
        /// It did none of that.
        Idle,
        /// It did none of that, and checked for a sandbox or a debugger.
        Wary,
    }
}

record! {
    /// One process of a run.
    Process: sample::Process {
        /// How many of the run's processes it descends from.
        depth: u32,
        /// Its program's name with its id.
        title: String,
        /// Its command line, or nothing.
        command: String,
        /// The built-in rules that it matched.
        behaviours: Vec<String>,
    }
}

record! {
    /// How a run went.
    Course: sample::Course {
        /// How much the sample did.
        activity: Activity,
        /// Whether one of its processes crashed.
        crashed: bool,
        /// Its first processes, each followed by its descendants.
        processes: Vec<Process>,
        /// The first events of the machine's own, in words.
        background: Vec<String>,
        /// How many of those there are.
        background_count: u32,
    }
}

choice! {
    /// One step by which bytes or text were hidden.
    Hiding: sample::Hiding {
        Base64,
        Hex,
        /// Written as a list of numbers.
        Numbers,
        Compressed,
        Reversed,
        /// Split into literals that the program joins.
        Split,
        /// Moved to an obfuscator's array of strings.
        StringArray,
        /// Built piece by piece on the stack.
        Stack,
        /// Combined with a key, which is given in hex.
        Xor(key: String),
        /// Replaced by its hash, under the function of this name.
        Hash(function: String),
        Rc4,
    }
}

record! {
    /// A string or an API's name that a program holds only in a hidden form.
    Hidden: sample::Hidden {
        /// What it decodes to.
        text: String,
        /// The steps, in the order in which they are undone.
        how: Vec<Hiding>,
        /// The address of the function or the data that holds it, or its offset in a script.
        address: u64,
    }
}

impl Stores<Packed<sample::Observed>> for Observed {
    fn of(live: &Packed<sample::Observed>) -> Self {
        Stores::<sample::Observed>::of(&live.unpack())
    }

    fn open(self) -> Opened<Packed<sample::Observed>> {
        Stores::<sample::Observed>::open(self).map(|observed| Packed::new(&observed))
    }
}

record! {
    /// A role that a sample's behaviours suggest.
    Role: roles::Role {
        /// Its name.
        name: String,
        /// Its probability.
        probability: f64,
        /// The behaviours that speak most for it.
        reasons: Vec<String>,
    }
}
