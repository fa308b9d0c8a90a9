//! The attributes of .NET assemblies, Java classes and DEX files.

use std::{collections::BTreeSet, rc::Rc};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use stemma_evidence::{Build, Component, Features, Origin, Reason, View, vocabulary::Kind};

use crate::{
    bytecode::{Class, Method, Module, Operand},
    native::{
        code::{Code, Fragment, Instruction, Mention, Mnemonics},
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

/// A method's instructions lie at its address plus their offsets, and what they name lies at its index in `named`.
#[derive(Default)]
struct Listing<'a> {
    code: Code,
    mnemonics: Mnemonics,
    named: IndexSet<Rc<str>, rustc_hash::FxBuildHasher>,
    methods: FxHashMap<u64, (&'a Class, &'a Method)>,
}

/// Adds the views of some modules. `package` is the one that a manifest names as the program's.
pub fn describe(modules: &[Module], package: Option<&str>, features: &mut Features, build: &mut Build) {
    let classes = classes(modules);
    let mut listing = Listing { methods: placed(modules), ..Listing::default() };
    listing.decode();
    listing.code.describe(features, &listing.mnemonics);

    let is_text = |text: &&str| text.len() >= SHORTEST;
    features.add_strings(modules.iter().flat_map(|module| &module.strings).map(|text| text.trim()).filter(is_text));
    let library = libraries(&classes, package);
    let defined: FxHashSet<&str> = classes.iter().map(|class| class.name.as_str()).collect();
    let is_api =
        |method: &str| method.rsplit_once('.').is_none_or(|(class, _)| !defined.contains(class.trim_end_matches('.')));
    let mut owners = FxHashMap::<String, Option<&str>>::default();
    let mut own = |attribute: &String, class: &Class| {
        // Whatever one of the program's own classes has is its own.
        let origin = library(class);
        owners.entry(attribute.clone()).and_modify(|owner| *owner = owner.and(origin)).or_insert(origin);
    };
    let (mut imports, mut arguments, mut names) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (routine, function) in listing.code.routines.iter().zip(&mut features.functions) {
        let Some(&(class, method)) = listing.methods.get(&routine.address) else { continue };
        let text = |&index: &u64| Some(listing.named[index as usize].trim()).filter(is_text);
        let called = routine.accessed.iter().map(|&index| &*listing.named[index as usize]);
        let apis = called.filter(|callee| is_api(callee)).filter_map(|api| Kind::Import.attribute(api)).collect_vec();
        function.uses = routine.taken.iter().filter_map(text).filter_map(|text| Kind::String.attribute(text)).collect();
        function.uses.iter().chain([&function.attribute]).for_each(|attribute| own(attribute, class));
        function.uses.extend(apis.iter().cloned());
        (function.name, function.size) = (Some(format!("{}.{}", class.name, method.name)), method.size);
        function.origin = library(class).map_or_else(Origin::default, |name| Origin::library(name, Reason::Name));
        imports.extend(apis);
        arguments.extend(
            routine
                .calls
                .iter()
                .flat_map(|[texts, numbers]| argument_attributes(texts.iter().filter_map(text), numbers)),
        );
    }
    for class in &classes {
        let members = class.members.iter().chain(class.methods.iter().map(|method| &method.name));
        let qualified = members.map(|member| format!("{}.{member}", class.name)).chain([class.name.clone()]);
        for name in qualified.filter_map(|name| Kind::Name.attribute(&name)) {
            own(&name, class);
            names.insert(name);
        }
    }
    let called = listing.code.routines.iter().flat_map(|routine| &routine.accessed).unique();
    features.add_spellings(called.map(|&index| &*listing.named[index as usize]).filter(|callee| is_api(callee)));
    features.views.extend([(View::Imports, imports), (View::Arguments, arguments), (View::Names, names)]);
    for (attribute, library) in owners {
        library
            .into_iter()
            .for_each(|name| _ = features.origins.entry(name.to_owned()).or_default().insert(attribute.clone()));
    }

    build.toolchain.extend(modules.iter().filter_map(|module| module.target.clone()).max_by_key(Component::numbers));
    build.dependencies.extend(modules.iter().flat_map(|module| module.dependencies.clone()));
}

fn classes(modules: &[Module]) -> Vec<&Class> {
    modules.iter().flat_map(|module| &module.classes).sorted_by_key(|class| &class.name).collect()
}

/// The methods that have code, by their addresses.
pub fn placed(modules: &[Module]) -> FxHashMap<u64, (&Class, &Method)> {
    let methods =
        classes(modules).into_iter().flat_map(|class| class.methods.iter().map(move |method| (class, method)));
    let methods = methods.filter(|(_, method)| !method.code.is_empty()).collect_vec();
    // Only in one assembly does each method have an address, and an obfuscator may give many the same.
    let are_placed = modules.len() == 1 && methods.iter().map(|(_, method)| method.address).all_unique();
    let mut next = 0;
    let addresses = methods.iter().map(|(_, method)| {
        next += u64::from(method.size.max(1));
        if are_placed { method.address } else { next - u64::from(method.size.max(1)) }
    });
    addresses.zip(methods.iter().copied()).collect()
}

/// A function from a class to the library that it is of. The package that the manifest names is none, and nor is the
/// largest in a file that has nothing else, which is that library itself.
fn libraries<'a>(classes: &[&Class], package: Option<&'a str>) -> impl Fn(&Class) -> Option<&'static str> + use<'a> {
    let is_in = |name: &str, space: &str| name.strip_prefix(space).is_some_and(|rest| rest.starts_with('.'));
    let bundled = move |class: &Class| {
        let is_named = package.is_some_and(|package| is_in(&class.name, package));
        LIBRARIES.split(' ').find(|space| is_in(&class.name, space)).filter(|_| !is_named)
    };
    // Compilers add a few classes of their own, outside any namespace.
    let methods = classes.iter().filter(|class| class.name.contains('.') || !class.name.starts_with('<'));
    let sizes = methods.map(|class| (bundled(class), class.methods.len())).into_grouping_map().sum();
    let has_own = sizes.get(&None).is_some_and(|&methods| methods > 0);
    let itself =
        sizes.into_iter().max_by_key(|&(name, size)| (size, name)).and_then(|(name, _)| name).filter(|_| !has_own);
    move |class| bundled(class).filter(|name| Some(*name) != itself)
}

impl Listing<'_> {
    fn decode(&mut self) {
        let in_order = self
            .methods
            .iter()
            .map(|(address, it)| (*address, *it))
            .sorted_by_key(|(address, _)| *address)
            .collect_vec();
        let by_name: FxHashMap<String, u64> = in_order
            .iter()
            .rev()
            .map(|(address, (class, method))| (format!("{}.{}", class.name, method.name), *address))
            .collect();
        for (start, (_, method)) in in_order {
            let mut callees = Vec::new();
            let code = method.code.iter().map(|operation| {
                let mut index = |name: &Rc<str>| self.named.insert_full(Rc::clone(name)).0 as u64;
                let mention = match &operation.operand {
                    Operand::None | Operand::Read(_) | Operand::Written(_) | Operand::Type(_) => Mention::Nothing,
                    Operand::Number(value) => {
                        Mention::Argument(i32::try_from(*value).map_or(*value as u64, |it| (it as u32).into()))
                    }
                    Operand::Text(text) => Mention::Address(index(text)),
                    Operand::Method(name) => {
                        callees.extend(by_name.get(&**name));
                        Mention::Access(index(name))
                    }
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
                }
            });
            let code = code.collect_vec();
            self.code.add(&code, &[Fragment { instructions: 0..code.len(), function: start }], &self.mnemonics);
            self.code.routines.last_mut().into_iter().for_each(|routine| routine.targets.append(&mut callees));
        }
    }
}
