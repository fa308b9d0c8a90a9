//! The facts of .NET, JVM and Dalvik code. As in capa, a method is one basic block.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use stemma_evidence::{
    Features, Function, Observed,
    behaviour::{Arch, Fact, Field, FileFormat, Os, RuleSet, Scan, Source, Target, Unit},
    ordinals,
};

use super::file;
use crate::{
    bytecode::{External, Flow, Method, Module, Operand, Operation, Runtime},
    image::Image,
    managed::{placed, split_member},
};

/// Names, each with the feature that it is a value of.
type Names = Vec<(Field, String)>;

/// `image` is the PE file around a .NET assembly.
pub fn observe(
    modules: &[Module],
    runtime: Runtime,
    image: Option<&Image>,
    features: &Features,
    rules: &RuleSet,
) -> Observed {
    let target = match runtime {
        Runtime::Clr => {
            let arch = modules.first().and_then(|module| module.processor).map_or(Arch::Any, Arch::Only);
            Target { os: Os::Any, arch: Some(arch), format: Some(FileFormat::DotNet) }
        }
        Runtime::Dalvik => Target::on(Os::Android),
        Runtime::Jvm => Target::default(),
    };
    let methods = placed(modules);
    let mut reader = Reader {
        scan: Scan::new(rules, if modules.is_empty() { Source::Undecoded } else { Source::Managed }, target),
        runtime,
        has_mnemonics: rules.is_built_in() || !matches!(runtime, Runtime::Clr),
        externals: modules.iter().flat_map(|module| &module.externals).map(|it| (&*it.method, it)).collect(),
        defined: modules.iter().flat_map(|module| &module.classes).map(|class| &*class.name).collect(),
        callers: methods.values().flat_map(|(_, method)| callees(method)).counts_with_hasher(Default::default()),
        mnemonics: FxHashMap::default(),
        operands: FxHashMap::default(),
    };
    for function in &features.functions {
        if let Some((_, method)) = methods.get(&function.address) {
            reader.add_method(function, method);
        }
    }
    reader.add_declarations(modules);

    let (mut scan, libraries) = (reader.scan, features.libraries());
    for text in modules.iter().flat_map(|module| &module.strings) {
        file::add_string(&mut scan, text, &libraries, || None);
    }
    if let Some(image) = image {
        file::add_tables(&mut scan, image);
        file::add_strings(&mut scan, image, &libraries);
    }
    scan.finish(&[])
}

struct Reader<'a> {
    scan: Scan<'a>,
    runtime: Runtime,
    /// capa gives .NET code no mnemonics, so a rule that is written for it means x86's `call` or `xor`.
    has_mnemonics: bool,
    /// By the methods that stand for them.
    externals: FxHashMap<&'a str, &'a External>,
    /// The program's classes.
    defined: FxHashSet<&'a str>,
    /// How many methods call each.
    callers: FxHashMap<&'a str, usize>,
    mnemonics: FxHashMap<u16, &'static str>,
    /// What each operand shows, by whether a library's code has it.
    operands: FxHashMap<(&'a Operand, bool), Names>,
}

impl<'a> Reader<'a> {
    fn add_method(&mut self, function: &Function, method: &'a Method) {
        let (address, library) = (function.address, function.origin.library.clone());
        let is_library = library.is_some();
        self.scan.begin(Unit { name: function.title(), address: Some(address), runtime: library });
        for operation in &method.code {
            self.scan.at(address + u64::from(operation.offset));
            self.add_operation(operation, is_library);
            self.scan.end_step();
        }
        self.scan.at(address);
        self.scan.end_block();

        let name = function.name.as_deref().unwrap_or_default();
        let jumps_back = |it: &Operation| it.flow == Flow::Branch && it.target.is_some_and(|to| to <= it.offset);
        let counts = [
            ("loop", method.code.iter().any(jumps_back).into()),
            ("recursive call", callees(method).contains(name).into()),
            ("calls from", callees(method).count()),
            // Overloads share a name, so the first takes the callers of all.
            ("calls to", self.callers.remove(name).unwrap_or(0)),
        ];
        for (characteristic, count) in counts {
            for place in 0..count as u64 {
                self.scan.at(address + place);
                self.scan.add(Fact::characteristic(characteristic));
            }
        }
        self.scan.at(address);
        self.scan.end_unit();
    }

    fn add_operation(&mut self, operation: &'a Operation, is_library: bool) {
        let Operation { opcode, flow, ref operand, .. } = *operation;
        let mnemonic = *self.mnemonics.entry(opcode).or_insert_with(|| self.runtime.mnemonic(opcode));
        if self.has_mnemonics {
            self.scan.add(Fact::Name(Field::Mnemonic, mnemonic));
        }
        if mnemonic.contains("xor") {
            self.scan.add(Fact::characteristic("nzxor"));
        }
        match operand {
            Operand::None => {}
            Operand::Number(value) => {
                self.scan.add(Fact::Number(None, value.cast_unsigned()));
                if let Ok(negative @ ..0) = i32::try_from(*value) {
                    self.scan.add(Fact::Number(None, negative.cast_unsigned().into()));
                }
            }
            Operand::Text(text) => self.scan.add(Fact::String(text)),
            _ => {
                if !self.operands.contains_key(&(operand, is_library)) {
                    let names = self.names(operand);
                    self.add_to_file(&names, is_library);
                    self.operands.insert((operand, is_library), names);
                }
                // To take a method's address is not yet to call it.
                let is_only_named = matches!(operand, Operand::Method(_)) && flow == Flow::Next;
                for (field, name) in &self.operands[&(operand, is_library)] {
                    if !is_only_named || matches!(field, Field::Class | Field::Namespace) {
                        self.scan.add(Fact::Name(*field, name));
                    }
                }
            }
        }
    }

    /// What an operand that is a name shows, in code and of the file.
    fn names(&self, operand: &Operand) -> Names {
        match operand {
            Operand::Method(name) => match self.externals.get(&**name) {
                Some(external) => of_external(external),
                None => of_method(name, !self.defined.contains(split_member(name).0)),
            },
            Operand::Read(name) => of_property(Field::PropertyRead, split_member(name)),
            Operand::Written(name) => of_property(Field::PropertyWrite, split_member(name)),
            Operand::Type(name) => of_class(name),
            Operand::None | Operand::Number(_) | Operand::Text(_) => Vec::new(),
        }
    }

    fn add_to_file(&mut self, names: &Names, is_library: bool) {
        for (field, name) in names {
            self.scan.add_to_file(Fact::Name(*field, name), || is_library);
        }
    }

    /// Adds what the tables list. What code has used is there already, as the program's or as a library's.
    fn add_declarations(&mut self, modules: &[Module]) {
        let used: FxHashSet<_> = std::mem::take(&mut self.operands).into_values().flatten().collect();
        for module in modules {
            let types = module.imported_types.iter().flat_map(|name| of_class(name));
            let members = module.imported_members.iter().flat_map(|name| of_method(name, true));
            let imported = types.chain(members).chain(module.externals.iter().flat_map(of_external));
            self.add_to_file(&imported.filter(|name| !used.contains(name)).collect(), false);
            for class in &module.classes {
                let methods = class.methods.iter().map(|it| (Field::FunctionName, member(&class.name, &it.name)));
                self.add_to_file(&of_class(&class.name).into_iter().chain(methods).collect(), false);
            }
        }
    }
}

/// The methods that one calls, each once.
fn callees(method: &Method) -> impl Iterator<Item = &str> {
    let calls = method.code.iter().filter(|operation| operation.flow != Flow::Next);
    calls.filter_map(|call| call.operand.callee()).unique()
}

/// A member as rules write it. An accessor goes by the name of its property.
fn member(class: &str, name: &str) -> String {
    let name = match name.strip_prefix("get_").or_else(|| name.strip_prefix("set_")) {
        Some(property) => property,
        None if name == "<init>" => "ctor",
        None => name.trim_start_matches('.'),
    };
    format!("{}::{name}", class.replace('+', "/"))
}

fn of_class(class: &str) -> Names {
    let namespace = class.rsplit_once('.').map(|(namespace, _)| (Field::Namespace, namespace.to_owned()));
    [(Field::Class, class.replace('+', "/"))].into_iter().chain(namespace).collect()
}

fn of_property(access: Field, (class, name): (&str, &str)) -> Names {
    [vec![(access, member(class, name)), (Field::Property, member(class, name))], of_class(class)].concat()
}

fn of_method(qualified: &str, is_imported: bool) -> Names {
    let (class, name) = split_member(qualified);
    let mut names = match name.get(..4) {
        Some("get_") => of_property(Field::PropertyRead, (class, name)),
        Some("set_") => of_property(Field::PropertyWrite, (class, name)),
        _ => [vec![(Field::Api, member(class, name))], of_class(class)].concat(),
    };
    names.extend(is_imported.then(|| (Field::Import, member(class, name))));
    names
}

fn of_external(External { library, symbol, .. }: &External) -> Names {
    let stem = file::library_stem(library);
    let ordinal = symbol.strip_prefix('#').and_then(|number| number.parse().ok());
    let symbol = ordinal.and_then(|ordinal| ordinals::fixed_name(stem, ordinal)).unwrap_or(symbol);
    let with_library = format!("{stem}.{symbol}");
    let api = if symbol.starts_with('#') { with_library.clone() } else { symbol.to_owned() };
    let imports = [with_library, api.clone()].into_iter().dedup().map(|name| (Field::Import, name));
    imports.chain([(Field::Api, api), (Field::Characteristic, "unmanaged call".to_owned())]).collect()
}
