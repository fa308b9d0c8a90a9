//! The attributes of .NET assemblies, Java classes and DEX files.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use stemma_evidence::{Build, Component, Features, Origin, Reason, View, vocabulary::Kind};

use crate::{
    bytecode::{Class, Method, Module, Operand, Operation},
    native::{
        code::{Code, Fragment, Instruction, Mention, Mnemonics, narrowed},
        strings::SHORTEST,
        uses::argument_attributes,
    },
};

/// The namespaces of libraries that programs commonly bundle.
const LIBRARIES: &str = "android androidx ch.qos com.airbnb com.bumptech com.facebook com.fasterxml com.google \
    com.squareup com.sun com.unity3d dagger io.flutter io.netty io.reactivex j$ jakarta java javax junit kotlin kotlinx \
    okhttp3 okio org.apache org.bouncycastle org.chromium org.intellij org.jetbrains org.json org.objectweb org.slf4j \
    org.springframework retrofit2 scala Costura FSharp ICSharpCode Ionic log4net Microsoft Newtonsoft NLog Org.BouncyCastle \
    System";

/// The methods that have code, by their addresses.
type Methods<'a> = BTreeMap<u64, (&'a Class, &'a Method)>;

/// Managed code in the form of machine code. An instruction lies at its method's address plus its offset, and the
/// "address" of a literal or a callee is its index in `named`.
#[derive(Default)]
struct Listing {
    code: Code,
    mnemonics: Mnemonics,
    named: IndexSet<Rc<str>, FxBuildHasher>,
}

/// Adds the views of some modules. `package` is the one that a manifest names as the program's.
pub fn describe(modules: &[Module], package: Option<&str>, features: &mut Features, build: &mut Build) {
    let (classes, methods) = (classes(modules), placed(modules));
    let Listing { code, mnemonics, named } = Listing::of(&methods);
    let (routines, blocks) = code.describe(features, &mnemonics);
    blocks.describe(features);

    let is_text = |text: &&str| text.len() >= SHORTEST;
    features.add_strings(modules.iter().flat_map(|module| &module.strings).map(|text| text.trim()).filter(is_text));
    let defined: FxHashSet<&str> = classes.iter().map(|class| class.name.as_str()).collect();
    let text = |&index: &u64| Some(named[index as usize].trim()).filter(is_text);
    let api = |&index: &u64| Some(&*named[index as usize]).filter(|callee| !defined.contains(split_member(callee).0));
    let called = routines.iter().flat_map(|routine| &routine.accessed).unique_with_hasher(FxBuildHasher);
    let apis = called.filter_map(|index| Some((*index, api(index)?))).collect_vec();
    features.add_spellings(apis.iter().map(|(_, name)| *name));
    let imports: FxHashMap<u64, String> =
        apis.iter().filter_map(|&(index, name)| Some((index, Kind::Import.attribute(name)?))).collect();

    let library = libraries(&classes, package);
    // An attribute is a library's only if none of the program's own classes has it.
    let mut owners = FxHashMap::<String, Option<&str>>::default();
    let mut note_owner = |attribute: &String, origin| {
        owners.entry(attribute.clone()).and_modify(|owner| *owner = owner.and(origin)).or_insert(origin);
    };
    let (mut used, mut arguments, mut names) = (FxHashSet::default(), Vec::new(), Vec::new());
    for (routine, function) in routines.iter().zip(&mut features.functions) {
        let Some(&(class, method)) = methods.get(&routine.address) else { continue };
        let origin = library(class);
        function.name = Some(format!("{}.{}", class.name, method.name));
        function.size = method.size;
        function.origin = origin.map_or_else(Origin::default, |name| Origin::library(name, Reason::Name));
        function.uses = routine.taken.iter().filter_map(text).filter_map(|text| Kind::String.attribute(text)).collect();
        function.uses.iter().chain([&function.attribute]).for_each(|attribute| note_owner(attribute, origin));
        for import in routine.accessed.iter().filter_map(|index| imports.get(index)) {
            function.uses.insert(import.clone());
            used.insert(import);
        }
        for [texts, numbers] in routine.calls.iter() {
            arguments.extend(argument_attributes(texts.iter().filter_map(text), &numbers));
        }
    }
    for class in &classes {
        let origin = library(class);
        let members = class.members.iter().chain(class.methods.iter().map(|method| &method.name));
        let qualified = members.map(|member| format!("{}.{member}", class.name)).chain([class.name.clone()]);
        for name in qualified.filter_map(|name| Kind::Name.attribute(&name)) {
            note_owner(&name, origin);
            names.push(name);
        }
    }
    let imports = used.into_iter().cloned().collect();
    let views = [(View::Imports, imports), (View::Arguments, arguments), (View::Names, names)];
    features.views.extend(views.map(|(view, attributes)| (view, BTreeSet::from_iter(attributes))));
    for (attribute, library) in owners {
        if let Some(library) = library {
            features.origins.entry(library.to_owned()).or_default().insert(attribute);
        }
    }

    build.toolchain.extend(modules.iter().filter_map(|module| module.target.clone()).max_by_key(Component::numbers));
    build.dependencies.extend(modules.iter().flat_map(|module| module.dependencies.clone()));
}

/// The class and the member of `Qualified.Class.member`. A constructor's own name starts with a dot.
pub fn split_member(name: &str) -> (&str, &str) {
    name.rsplit_once('.').map_or(("", name), |(class, member)| (class.trim_end_matches('.'), member))
}

fn classes(modules: &[Module]) -> Vec<&Class> {
    modules.iter().flat_map(|module| &module.classes).sorted_by_key(|class| &class.name).collect()
}

/// Only in one assembly does each method have an address, and an obfuscator may give many the same. Otherwise they are
/// laid end to end.
pub fn placed(modules: &[Module]) -> Methods<'_> {
    let all = classes(modules).into_iter().flat_map(|class| class.methods.iter().map(move |method| (class, method)));
    let with_code = all.filter(|(_, method)| !method.code.is_empty()).collect_vec();
    let have_addresses = modules.len() == 1 && with_code.iter().map(|(_, method)| method.address).all_unique();
    let (mut methods, mut next) = (Methods::new(), 0);
    for (class, method) in with_code {
        methods.insert(if have_addresses { method.address } else { next }, (class, method));
        next += u64::from(method.size.max(1));
    }
    methods
}

/// Tells the library that a class is of. The package that the manifest names is no library. A file of nothing but
/// libraries is itself the largest of them, so that one is the program's own.
fn libraries<'a>(classes: &[&Class], package: Option<&'a str>) -> impl Fn(&Class) -> Option<&'static str> + use<'a> {
    let is_in = |name: &str, space: &str| name.strip_prefix(space).is_some_and(|rest| rest.starts_with('.'));
    let spaces = LIBRARIES.split(' ').collect_vec();
    let bundled = move |class: &Class| {
        let is_named = package.is_some_and(|package| is_in(&class.name, package));
        spaces.iter().copied().find(|space| is_in(&class.name, space)).filter(|_| !is_named)
    };
    // Compilers add a few classes of their own, outside any namespace.
    let methods = classes.iter().filter(|class| class.name.contains('.') || !class.name.starts_with('<'));
    let sizes = methods.map(|class| (bundled(class), class.methods.len())).into_grouping_map().sum();
    let has_own = sizes.get(&None).is_some_and(|&methods| methods > 0);
    let largest = sizes.into_iter().max_by_key(|&(name, size)| (size, name)).and_then(|(name, _)| name);
    move |class| bundled(class).filter(|name| has_own || Some(*name) != largest)
}

impl Listing {
    fn of(methods: &Methods) -> Self {
        // Of overloads, the first stands for all.
        let qualified =
            methods.iter().rev().map(|(at, (class, method))| (format!("{}.{}", class.name, method.name), *at));
        let addresses: FxHashMap<String, u64> = qualified.collect();
        let mut listing = Self::default();
        for (&start, (_, method)) in methods {
            let code = method.code.iter().map(|operation| listing.instruction(start, operation)).collect_vec();
            let whole = [Fragment { instructions: 0..code.len(), function: start }];
            let routine = &mut listing.code.add(&code, &whole, &listing.mnemonics)[0];
            routine.targets.extend(method.code.iter().filter_map(|it| addresses.get(it.operand.callee()?)));
        }
        listing
    }

    fn instruction(&mut self, start: u64, operation: &Operation) -> Instruction {
        let mut index = |name: &Rc<str>| self.named.insert_full(Rc::clone(name)).0 as u64;
        let mention = match &operation.operand {
            Operand::None | Operand::Read(_) | Operand::Written(_) | Operand::Type(_) => Mention::Nothing,
            Operand::Number(value) => Mention::Argument(narrowed(*value)),
            Operand::Text(text) => Mention::Address(index(text)),
            Operand::Method(name) => Mention::Access(index(name)),
        };
        Instruction {
            address: start + u64::from(operation.offset),
            length: 0,
            target: operation.target.map(|offset| start + u64::from(offset)),
            flow: operation.flow,
            mnemonic: self.mnemonics.index(operation.opcode.into(), || format!("op{:02x}", operation.opcode)),
            constants: if let Mention::Argument(value) = mention { (value ^ value >> 32) as u32 } else { 0 },
            operands: 0,
            mention,
            ..Instruction::default()
        }
    }
}
