//! Follows bytes and pointers through single operations.

use super::{
    arithmetic::{combine, extend},
    built::Cell,
    cells::Cells,
    value::{Byte, Bytes, Linear, Place, Root, Value},
};
use crate::native::machine::{
    effect::{Convention, Parameter, Register, Registers},
    operation::{Address, FIRST_VECTOR, Kind, Operand, Operation},
};

/// Where the stack pointer is lost, it goes on from a made-up distance, which is a multiple of this.
const LOST_STACK: i64 = 1 << 20;

/// What is known of each register.
pub type File = Box<[Value; 32]>;

pub struct State<'a> {
    pub registers: File,
    /// One memory serves all the ways through a function.
    pub cells: Cells<'a>,
    pub stack: Register,
    /// The size of an address.
    pub word: usize,
    lost_stacks: i64,
}

impl<'a> State<'a> {
    /// At a function's entry.
    pub fn new(cells: Cells<'a>, convention: &Convention, word: usize) -> Self {
        let mut registers: File = Box::default();
        for register in 0..FIRST_VECTOR {
            registers[usize::from(register)] = Value::at(Root::Given(Parameter::Register(register)), 0);
        }
        registers[usize::from(convention.stack)] = Value::at(Root::Frame, 0);
        Self { registers, cells, stack: convention.stack, word, lost_stacks: 0 }
    }

    pub fn register(&self, register: Register) -> &Value {
        &self.registers[usize::from(register)]
    }

    pub fn set(&mut self, register: Register, value: Value) {
        self.registers[usize::from(register)] = value;
    }

    pub fn forget(&mut self, registers: Registers) {
        registers.iter().for_each(|register| self.set(register, Value::Unknown));
    }

    /// The top of the stack.
    pub fn top(&mut self) -> Place {
        if let Value::Linear(Linear { place: place @ Place { root: Root::Frame, .. }, drift: None }) =
            *self.register(self.stack)
        {
            return place;
        }
        self.lost_stacks += 1;
        let place = Place { root: Root::Frame, offset: -LOST_STACK * self.lost_stacks };
        self.set_top(place);
        place
    }

    pub fn set_top(&mut self, place: Place) {
        self.set(self.stack, Value::at(place.root, place.offset));
    }

    pub fn address(&self, Address { base, index, scale, offset, is_in_image }: Address) -> Option<Linear> {
        let mut sum = Some(Linear::fixed(if is_in_image { Root::Image } else { Root::Zero }, offset));
        let (mut is_known, terms) = (true, [(base, 1), (index, scale)]);
        for (register, scale) in terms.into_iter().filter_map(|(register, scale)| Some((register?, scale))) {
            match self.register(register).linear(self.word).and_then(|term| term.times(scale.into())) {
                Some(term) => sum = Linear::sum(sum, Some(term)),
                None => is_known = false,
            }
        }
        if is_known { sum } else { Linear::sum(sum, None) }
    }

    pub fn read(&self, operand: Operand, size: usize) -> Value {
        match operand {
            Operand::Register(register) => *self.register(register),
            Operand::High(register) => match self.register(register) {
                Value::Bytes(bytes) => Value::Bytes(Bytes::from_fn(|at| if at == 0 { bytes.0[1] } else { Byte::ZERO })),
                _ => Value::Unknown,
            },
            Operand::Number(number) => Value::Bytes(Bytes::of(number)),
            Operand::Pointer(address) => Value::at(Root::Image, address as i64),
            Operand::Memory(address) => self.address(address).map_or(Value::Unknown, |at| self.cells.load(at, size)),
            Operand::Unknown => Value::Unknown,
        }
    }

    /// What an operation other than a call puts in its destination.
    pub fn result(&mut self, operation: &Operation) -> Value {
        let Operation { kind, from, .. } = *operation;
        let (size, source_size) = (usize::from(operation.size), usize::from(operation.source_size));
        match kind {
            Kind::Copy | Kind::Push => extend(self.read(from[0], source_size), source_size, false),
            Kind::SignedCopy => extend(self.read(from[0], source_size), source_size, true),
            Kind::Choose => self.read(from[0], size).or(&self.read(from[1], size), size),
            Kind::Pop => {
                let top = self.top();
                self.cells.load(Linear { place: top, drift: None }, size)
            }
            Kind::AddressOf => {
                let Operand::Memory(address) = from[0] else { return Value::Unknown };
                match self.address(address) {
                    Some(Linear { place: Place { root: Root::Zero, offset }, drift: None }) => {
                        Value::Bytes(Bytes::of(offset as u64))
                    }
                    address => address.map_or(Value::Unknown, Value::Linear),
                }
            }
            Kind::Scale | Kind::Compare { .. } | Kind::CopyBlock { .. } | Kind::Call { .. } | Kind::Other => {
                Value::Unknown
            }
            _ => combine(kind, &from.map(|operand| self.read(operand, size)), size).unwrap_or_default(),
        }
    }

    /// Changes the state as an operation other than a call does, given its result.
    pub fn apply(&mut self, operation: &Operation, mut result: Value) {
        let (size, word) = (usize::from(operation.size), self.word as i64);
        let model = Cell { stored_at: operation.address, ..Cell::default() };
        if let Value::Linear(Linear { place, drift: None }) = result
            && place.root == Root::Frame
        {
            self.cells.taken.insert(place);
        }
        match (operation.kind, operation.to) {
            (Kind::Push, _) => {
                let top = self.top().plus(-word);
                self.cells.store(top, &result, size, Cell { is_pushed: true, ..model });
                return self.set_top(top);
            }
            (Kind::Pop, to) => {
                let top = self.top().plus(word);
                self.set_top(top);
                return if let Operand::Register(to) = to {
                    self.set(to, result)
                };
            }
            (Kind::CopyBlock { to, from, count }, _) => return self.copy_block([to, from], count, operation),
            (_, Operand::Memory(address)) => {
                if let Some(place) = self.address(address).and_then(Linear::exactly).filter(|it| it.root != Root::Zero)
                {
                    let is_piecemeal =
                        size == 1 || (size == 2 && matches!(result, Value::Bytes(it) if it.0[1].value == 0));
                    self.cells.store(place, &result, size, Cell { is_piecemeal, ..model });
                }
            }
            (_, Operand::High(to)) => {
                let mut bytes = self.register(to).bytes();
                bytes.0[1] = result.bytes().0[0];
                return self.set(to, Value::Bytes(bytes));
            }
            (_, Operand::Register(to)) if size < 4 => {
                // The rest of the register stays as it is.
                if let Value::Bytes(new) = &mut result {
                    new.0[size..].copy_from_slice(&self.register(to).bytes().0[size..]);
                }
            }
            (_, Operand::Register(_)) => result = extend(result, size, false),
            _ => {}
        }
        self.forget(operation.written);
        if let Operand::Register(to) = operation.to {
            self.set(to, result);
        }
        if operation.written.contains(self.stack) {
            self.top();
        }
    }

    fn copy_block(&mut self, registers: [Register; 2], count: Operand, operation: &Operation) {
        let [to, from] = registers.map(|register| self.exactly(self.register(register)));
        let count = self.exactly(&self.read(count, self.word)).filter(|it| it.root == Root::Zero);
        self.forget(operation.written);
        let (Some(to), Some(from), Some(count)) = (to, from, count) else { return };
        let size = count.offset.wrapping_mul(operation.size.into());
        self.copy(to, from, size as usize, operation.address);
        for (register, place) in registers.into_iter().zip([to, from]) {
            self.set(register, Value::at(place.root, place.offset.wrapping_add(size)));
        }
    }

    pub fn copy(&mut self, to: Place, from: Place, size: usize, stored_at: u64) {
        let bytes: Vec<Byte> = self.cells.known(from, size);
        self.cells.write(to, &bytes, Cell { stored_at, ..Cell::default() });
    }

    /// A pointer or a number, unless it varies.
    pub fn exactly(&self, value: &Value) -> Option<Place> {
        value.linear(self.word)?.exactly()
    }
}
