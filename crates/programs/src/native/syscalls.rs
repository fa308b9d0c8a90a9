//! Linux's system calls, which a static and stripped program cannot hide.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use stemma_evidence::platform::System;

use crate::image::{Image, Processor};

/// The calls that `socketcall` stands for, by its first argument from 1 on.
const SOCKET_CALLS: &str = "socket bind connect listen accept getsockname getpeername socketpair send recv sendto recvfrom \
    shutdown setsockopt getsockopt sendmsg recvmsg accept4";

/// A way of numbering them. The order is that of the table's columns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Abi {
    X86_64,
    X86,
    Arm,
    AArch64,
    Mips,
    Mips64,
}

/// One of those that tell of a behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SystemCall(u16);

#[derive(Default)]
struct Table {
    names: Vec<&'static str>,
    /// By the column and the number.
    calls: FxHashMap<(usize, u64), SystemCall>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for line in include_str!("syscalls.txt").lines().filter(|line| !line.starts_with('#')) {
        let (call, mut cells) = (SystemCall(table.names.len() as u16), line.split_whitespace());
        table.names.extend(cells.next());
        for (column, cell) in cells.enumerate() {
            let numbers = cell.split(',').filter_map(|number| number.parse().ok());
            table.calls.extend(numbers.map(|number| ((column, number), call)));
        }
    }
    table
});

impl SystemCall {
    pub fn name(self) -> &'static str {
        TABLE.names[usize::from(self.0)]
    }

    fn named(name: &str) -> Option<Self> {
        TABLE.names.iter().position(|known| *known == name).map(|index| Self(index as u16))
    }
}

impl Abi {
    pub fn of(image: &Image) -> Option<Self> {
        match image.processor {
            _ if image.system != System::Linux => None,
            Processor::X86_64 => Some(Self::X86_64),
            Processor::X86 => Some(Self::X86),
            Processor::Arm => Some(Self::Arm),
            Processor::AArch64 => Some(Self::AArch64),
            Processor::Mips => Some(Self::Mips),
            Processor::Mips64 => Some(Self::Mips64),
            _ => None,
        }
    }

    pub fn is_socketcall(self, number: u64) -> bool {
        matches!((self, number), (Self::X86 | Self::Arm, 102) | (Self::Mips, 4102))
    }

    /// The call that a number and a first argument make, as far as they are known.
    pub fn call(self, number: Option<u64>, argument: Option<u64>) -> Option<SystemCall> {
        if self.is_socketcall(number?) {
            return SystemCall::named(SOCKET_CALLS.split(' ').nth(usize::try_from(argument?).ok()?.checked_sub(1)?)?);
        }
        TABLE.calls.get(&(self as usize, number?)).copied()
    }
}
