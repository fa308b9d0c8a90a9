//! What is read from a program: its attributes by view, its functions and the parts of its file.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{
    Origin,
    vocabulary::{Kind, prefix_of, value_of},
};

/// The origin of the strings that name imports.
pub const IMPORT_TABLE: &str = "import table";

/// One way of looking at a program.
// The command's help prints these comments as they are, so they hold no Markdown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum View {
    /// Pairs of mnemonics that can follow each other in the control-flow graph, written "a>b".
    ControlFlow,
    /// Pairs of mnemonics that follow each other in an instruction trace, written "a>b".
    Instructions,
    /// Pairs of system or API calls that follow each other in a run, written "a>b".
    Calls,
    /// Hashes of basic blocks.
    Blocks,
    /// Hashes of functions.
    Functions,
    /// Imported libraries and symbols.
    Imports,
    /// Exported symbols.
    Exports,
    /// Printable strings.
    Strings,
    /// The names that a script or managed code gives to types, methods and members, or calls by.
    Names,
    /// Each string that code passes to a function together with a number, written "string,number".
    Arguments,
    /// Hashes of short runs of a script's tokens.
    Tokens,
    /// What a sandbox or an analyser saw it do, in words that mean the same for every sandbox.
    Behaviour,
    /// Ready-made attributes that belong to no other view.
    Given,
}

impl View {
    /// Every view: those of a binary, then those of a run.
    pub const ALL: [Self; 13] = [
        Self::ControlFlow,
        Self::Blocks,
        Self::Functions,
        Self::Imports,
        Self::Exports,
        Self::Strings,
        Self::Names,
        Self::Arguments,
        Self::Tokens,
        Self::Instructions,
        Self::Calls,
        Self::Behaviour,
        Self::Given,
    ];

    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::ControlFlow => "Control flow",
            Self::Instructions => "Instruction traces",
            Self::Calls => "Call traces",
            Self::Blocks => "Basic blocks",
            Self::Functions => "Functions",
            Self::Imports => "Imports",
            Self::Exports => "Exports",
            Self::Strings => "Strings",
            Self::Names => "Names",
            Self::Arguments => "Arguments",
            Self::Tokens => "Tokens",
            Self::Behaviour => "Behaviours",
            Self::Given => "Other attributes",
        }
    }
}

/// A function, or a method.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// Its attribute in [`View::Functions`]. Functions of one shape share it.
    pub attribute: String,
    /// Its virtual address. In a script it is an offset, and in a JAR or an APK a count of the bytes of code before it.
    pub address: u64,
    /// How many bytes it has, or 0 if that is not known.
    pub size: u32,
    /// Its name, demangled, if the file gives one.
    pub name: Option<String>,
    /// Hashes of a few blocks that no function of another shape has, by which it is recognised after an edit.
    pub landmarks: Vec<u32>,
    /// The addresses of the functions that it calls. Of several that have one shape, the first stands for all.
    pub callees: Vec<u64>,
    /// The attributes of the APIs that it calls and the strings that it refers to.
    pub uses: BTreeSet<String>,
    /// Its constants other than 0 and 1, in rising order.
    pub constants: Vec<u64>,
    /// Whose code it is.
    pub origin: Origin,
}

impl Function {
    /// The most landmarks that one keeps.
    pub const LANDMARKS: usize = 8;

    /// Its name, or one made from its address.
    pub fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("sub_{:x}", self.address))
    }

    /// The attributes of the strings that it uses.
    pub fn strings(&self) -> impl Iterator<Item = &String> {
        self.uses.iter().filter(|attribute| prefix_of(attribute) == Kind::String.prefix())
    }

    /// The attributes of the APIs that it calls, or in a script of the names that it uses.
    pub fn apis(&self) -> impl Iterator<Item = &String> {
        self.uses.iter().filter(|attribute| prefix_of(attribute) != Kind::String.prefix())
    }
}

/// A section of a binary, its overlay, or fields of one kind, such as its timestamps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// A hash of its bytes, without the zeros at their end.
    pub hash: String,
    /// How many bytes it has.
    pub size: u64,
    /// Whether it holds code, data or an overlay, so that a file in which it differs is another version.
    pub is_content: bool,
}

impl Part {
    /// The name of the bytes that follow all that the headers describe.
    pub const OVERLAY: &str = "overlay";

    /// Whether the part of this name is one stretch of a file, and no sum over a package's entries or a script's
    /// tokens.
    pub fn is_stretch(name: &str) -> bool {
        !matches!(name, "classes" | "resources" | "tokens")
    }

    /// What to call it.
    pub fn title(name: &str) -> String {
        match name {
            _ if name == Self::OVERLAY || !Self::is_stretch(name) => name.to_owned(),
            ".rsrc" => "resources (section .rsrc)".to_owned(),
            _ => format!("section {name}"),
        }
    }
}

/// All that was read from a program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Features {
    /// The attributes of each view, prefixed with their kind as in `mutex:abc`. An absent view is unknown, not empty.
    #[serde(deserialize_with = "sorted_sets")]
    pub views: BTreeMap<View, BTreeSet<String>>,
    /// Its functions, in order of address.
    pub functions: Vec<Function>,
    /// The functions, strings and names of each runtime or library in it, as attributes. The rest is its own. The
    /// functions in these sets follow from each [`Function::origin`].
    pub origins: BTreeMap<String, BTreeSet<String>>,
    /// A binary's strings and symbols that have capital letters, as it writes them.
    pub spellings: BTreeSet<String>,
    /// The attributes of [`View::Strings`] that a binary has only in UTF-16.
    pub wide_strings: BTreeSet<String>,
    /// The attributes of [`View::Strings`] that only a binary's overlay has.
    pub overlay_strings: BTreeSet<String>,
    /// The attributes of [`View::Strings`] that the file holds only in a hidden form.
    pub decoded_strings: BTreeSet<String>,
    /// The parts of a binary's file, by name. The first edition of the readers gave none.
    pub parts: BTreeMap<String, Part>,
}

/// A set is built far faster from a sorted list than by the insertions that its own `deserialize` makes.
fn sorted_sets<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<View, BTreeSet<String>>, D::Error> {
    let lists = BTreeMap::<View, Vec<String>>::deserialize(deserializer)?;
    Ok(lists.into_iter().map(|(view, list)| (view, list.into_iter().collect())).collect())
}

impl Features {
    /// How each attribute of [`View::Strings`] is written, if it has capital letters.
    pub fn spelt(&self) -> BTreeMap<String, &str> {
        self.spellings.iter().filter_map(|text| Some((Kind::String.attribute(text)?, text.as_str()))).collect()
    }

    /// The attributes that are a runtime's or a library's, each with the name of that.
    pub fn libraries(&self) -> FxHashMap<&str, &str> {
        self.origins.iter().flat_map(|(name, all)| all.iter().map(move |it| (it.as_str(), name.as_str()))).collect()
    }

    /// The function that starts at an address, or else the last that starts before it.
    pub fn function_at(&self, address: u64) -> Option<&Function> {
        self.functions[..self.functions.partition_point(|function| function.address <= address)].last()
    }

    /// The names of its imports, without their kind. Those of a PE file lie among its strings too.
    pub fn imported(&self) -> FxHashSet<&str> {
        self.views.get(&View::Imports).into_iter().flatten().map(|import| value_of(import)).collect()
    }

    /// Adds strings as they are written.
    pub fn add_strings<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        let strings = self.views.entry(View::Strings).or_default();
        for text in texts {
            let Some(attribute) = Kind::String.attribute(text) else { continue };
            strings.insert(attribute);
            self.spellings.extend(text.contains(char::is_uppercase).then(|| text.to_owned()));
        }
    }

    /// Adds strings that were decoded. Call it after the plain ones are added.
    pub fn add_decoded<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        for text in texts {
            let Some(attribute) = Kind::String.attribute(text) else { continue };
            if !self.views.get(&View::Strings).is_some_and(|strings| strings.contains(&attribute)) {
                self.add_strings([text]);
                self.decoded_strings.insert(attribute);
            }
        }
    }

    /// Keeps how some symbols are written, unless a string has that text and its own spelling.
    pub fn add_spellings<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        let Some(strings) = self.views.get(&View::Strings) else { return };
        let is_new = |name: &&str| Kind::String.attribute(name).is_some_and(|attribute| !strings.contains(&attribute));
        self.spellings.extend(
            names.into_iter().filter(|name| name.contains(char::is_uppercase)).filter(is_new).map(str::to_owned),
        );
    }

    /// Leaves out all that comes from the overlay, for a comparison with a file whose overlay is unknown.
    pub fn forget_overlay(&mut self) {
        let appended = std::mem::take(&mut self.overlay_strings);
        self.views.entry(View::Strings).and_modify(|strings| strings.retain(|string| !appended.contains(string)));
        self.parts.remove(Part::OVERLAY);
    }
}

/// An attribute's value as [`Features::spelt`] has it, if it is a string or a symbol.
pub fn spell<'a>(attribute: &'a str, spelt: &BTreeMap<String, &'a str>) -> &'a str {
    let value = value_of(attribute);
    spelt.get(&format!("{}:{value}", Kind::String.prefix())).copied().unwrap_or(value)
}
