//! Applies a mask to all that is kept of a sample.

use std::collections::BTreeSet;

use super::Mask;
use crate::sample::{Behaviour, Build, Claims, Course, Features, Function, Observed, Process, Site, StoredFeatures};

impl Mask {
    /// Masks the attributes, the functions and the parts of a sample.
    pub fn features(&self, stored: &StoredFeatures) -> StoredFeatures {
        if self.search.is_none() {
            return stored.clone();
        }
        let original = stored.unpack();
        let mut masked = original.clone();
        let Features { views, functions, origins, spellings, wide_strings, overlay_strings, decoded_strings, parts } =
            &mut masked;
        for attributes in
            views.values_mut().chain(origins.values_mut()).chain([wide_strings, overlay_strings, decoded_strings])
        {
            self.attributes(attributes);
        }
        for function in functions {
            let Function {
                name,
                uses,
                origin,
                attribute: _,
                address: _,
                size: _,
                landmarks: _,
                callees: _,
                constants: _,
            } = function;
            name.iter_mut().chain(&mut origin.library).for_each(|name| self.apply(name));
            self.attributes(uses);
        }
        *spellings = spellings.iter().map(|text| self.text(text).into_owned()).collect();
        *parts = parts.iter().map(|(name, part)| (self.text(name).into_owned(), part.clone())).collect();
        for (name, attributes) in std::mem::take(origins) {
            origins.entry(self.text(&name).into_owned()).or_default().extend(attributes);
        }
        // What is unchanged keeps its place in the dictionary that it shares with other samples.
        if masked == original { stored.clone() } else { StoredFeatures::new(&masked) }
    }

    fn attributes(&self, attributes: &mut BTreeSet<String>) {
        *attributes = attributes.iter().map(|attribute| self.attribute(attribute)).collect();
    }

    /// Masks what a file says of itself.
    pub fn build(&self, build: &Build) -> Build {
        let mut masked = build.clone();
        let Build { toolchain, dependencies, version, resource, pdb_path, module, .. } = &mut masked;
        let components = toolchain.iter_mut().chain(dependencies).flat_map(|it| [&mut it.name, &mut it.version]);
        for text in components.chain(version).chain(resource.values_mut()).chain(pdb_path).chain(module) {
            self.apply(text);
        }
        masked
    }

    /// Masks all that quotes a sample or its report. The names of rules and families are results, and stay.
    pub fn observed(&self, observed: &mut Observed) {
        let Observed { behaviours, grounds, digest, hidden, claims, course, run_names: _, skipped: _, lacks_code: _ } =
            observed;
        for Behaviour { sites, runtime, .. } in behaviours {
            let quoted = sites.iter_mut().flat_map(|Site { place, clues, address: _ }| clues.iter_mut().chain([place]));
            quoted.chain(runtime).for_each(|text| self.apply(text));
        }
        grounds.values_mut().for_each(|grounds| self.attributes(&mut grounds.strings));
        digest.iter_mut().flat_map(|list| &mut list.values).for_each(|text| self.apply(text));
        hidden.iter_mut().for_each(|hidden| self.apply(&mut hidden.text));
        if let Some(Course { processes, background, activity: _, crashed: _, background_count: _ }) = course {
            let quoted =
                processes.iter_mut().flat_map(|Process { title, command, depth: _, behaviours: _ }| [title, command]);
            quoted.chain(background).for_each(|text| self.apply(text));
        }
        let Claims { configuration, signatures, families: _ } = claims;
        for (name, text) in configuration.iter_mut().chain(signatures) {
            self.apply(name);
            self.apply(text);
        }
    }
}
