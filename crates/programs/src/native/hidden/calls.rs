//! What a call does with the bytes that are followed: it decodes them, copies them, or finds an API.

use stemma_evidence::vocabulary::value_of;

use super::{
    cells::LONGEST,
    trace::Trace,
    value::{Linear, Place, Root, Value},
};
use crate::native::{
    code::{Referent, referents_at},
    machine::{
        effect::{Parameter, Register, Registers},
        operation::Operation,
        x86::parameters,
    },
};

/// Where a function leaves its result.
const RESULT: Register = 0;

impl Trace<'_> {
    pub fn call(&mut self, operation: &Operation, popped: u16) {
        let (at, word, top) = (operation.address, self.state.word, self.state.top());
        let callee = self.state.read(operation.from[0], word);
        let callees = referents_at(&self.references, at).filter_map(|referent| match referent {
            Referent::Callee(address) => Some(address),
            _ => None,
        });
        let destination = callees.last();
        let arguments =
            parameters(self.context.memory.image).map(|it| self.state.exactly(&self.argument(it, top, operation)));

        if let Some(mut round) = self.round.take() {
            for parameter in parameters(self.context.memory.image) {
                round.note_argument(at, &self.argument(parameter, top, operation));
            }
            self.round = Some(round);
        }

        let (mut result, mut written) = (Value::at(Root::Result(at), 0), operation.written);
        if let Some(decoder) = destination.and_then(|address| self.context.decoders.get(&address)) {
            if !decoder.body.is_empty() {
                self.state.set_top(top.plus(-(word as i64)));
                decoder.body.iter().for_each(|it| self.step(&Operation { address: at, ..*it }));
                return self.state.set_top(top);
            }
            let argument =
                |root| if let Root::Given(it) = root { Some(self.argument(it, top, operation)) } else { None };
            let ciphers = decoder.ciphers.iter().filter_map(|it| it.with_values(word, argument));
            if let Some(place) = self.decode(ciphers.collect(), at) {
                self.state.cells.pass(place, at);
                result = Value::at(place.root, place.offset);
            }
            written = Registers(written.0 & decoder.written.0);
        } else if let Some(to) = destination.and_then(|slot| self.copy(slot, &arguments, at)) {
            result = Value::at(to.root, to.offset);
        } else {
            arguments.into_iter().flatten().for_each(|place| self.state.cells.pass(place, at));
        }
        match callee {
            Value::Api(hash) => self.resolved.calls.push((at, hash)),
            _ => result = self.hash.take().map_or(result, Value::Api),
        }
        self.state.forget(written);
        if written.contains(RESULT) {
            self.state.set(RESULT, result);
        }
        self.state.set_top(top.plus(popped.into()));
    }

    /// What a callee finds in a parameter. Its stack starts with where it returns to.
    fn argument(&self, parameter: Parameter, top: Place, call: &Operation) -> Value {
        let word = self.state.word;
        match parameter {
            Parameter::Register(register) => *self.state.register(register),
            Parameter::Stack(0) => self.state.read(call.from[1], word),
            Parameter::Stack(distance) => {
                self.state.cells.load(Linear { place: top.plus(i64::from(distance) - word as i64), drift: None }, word)
            }
        }
    }

    /// Copies what an import of the C library would, and tells where to.
    fn copy(&mut self, slot: u64, arguments: &[Option<Place>], at: u64) -> Option<Place> {
        let [Some(to), Some(from), count, ..] = *arguments else { return None };
        let size = match value_of(self.context.memory.image.slots.get(&slot)?) {
            "memcpy" | "memmove" | "__memcpy_chk" => count.filter(|it| it.root == Root::Zero)?.offset as usize,
            "strcpy" | "lstrcpya" | "__strcpy_chk" => {
                1 + self.state.cells.known(from, LONGEST).iter().position(|byte| byte.value == 0)?
            }
            _ => return None,
        };
        self.state.cells.pass(from, at);
        self.state.copy(to, from, size, at);
        Some(to)
    }
}
