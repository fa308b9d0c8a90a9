//! Checks the decoders of ARM and MIPS against objdump, on every instruction of a statically linked glibc.
//!
//! Stemma reads a stripped copy, and objdump the one whose symbols say where data and Thumb code lie.

use std::{collections::BTreeMap, fs, process::Command};

use itertools::Itertools;

use super::{Decoded, Decoder, effect::Effect};
use crate::{
    image::{Role, elf, memory::Memory},
    native::code::{Flow, Instruction},
};

const SOURCE: &str = "#include <math.h>\n#include <netdb.h>\n#include <regex.h>\n#include <stdio.h>\n#include <time.h>\n\
    void *used[] = {pow, tgamma, getaddrinfo, regcomp, printf, sscanf, strftime}; int main(void) { return 0; }";
const ARM_REGISTERS: &str = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 sl fp ip sp lr";
const MIPS_REGISTERS: &str =
    "- at v0 v1 a0 a1 a2 a3 t0 t1 t2 t3 t4 t5 t6 t7 s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp s8 ra";

struct Listed {
    length: usize,
    mnemonic: String,
    operands: String,
}

struct Read {
    instruction: Instruction,
    effect: Effect,
    mnemonic: String,
    text: String,
}

fn run(command: &mut Command) -> String {
    let output = command.output().expect("these tests need the cross compilers that scripts/test installs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each instruction that objdump lists, but for padding, with what Stemma reads there.
fn both(target: &str) -> Vec<(u64, Listed, Option<Read>)> {
    let folder = tempfile::tempdir().unwrap();
    let tool = |name: &str| {
        let mut command = Command::new(format!("{target}-{name}"));
        command.current_dir(folder.path());
        command
    };
    fs::write(folder.path().join("main.c"), SOURCE).unwrap();
    run(tool("gcc").args(["-w", "-static", "main.c", "-lm", "-o", "whole"]));
    run(tool("strip").args(["whole", "-o", "stripped"]));
    let options: &[&str] = if target.starts_with("mips") { &["-M", "no-aliases"] } else { &[] };
    let listing = run(tool("objdump").args(["-d", "-j", ".text", "whole"]).args(options));

    let bytes = fs::read(folder.path().join("stripped")).unwrap();
    let image = elf::load(&bytes).unwrap();
    let (memory, mut decoded) = (Memory::of(&image), Decoded::default());
    let mut decoder = Decoder::new(&memory);
    image
        .regions(Role::Code)
        .for_each(|region| decoder.decode(region.address, region.bytes.len() as u64, &mut decoded));
    let read = decoded.instructions.into_iter().zip(decoded.effects).map(|(instruction, effect)| {
        let ((address, text), mnemonic) =
            (decoder.spell(&instruction), decoder.mnemonics.name(instruction.mnemonic).to_owned());
        (address, Read { instruction, effect, mnemonic, text })
    });
    let mut read: BTreeMap<u64, Read> = read.collect();

    let listed = listing.lines().filter_map(|line| {
        let mut fields = line.split('\t');
        let address = u64::from_str_radix(fields.next()?.trim().strip_suffix(':')?, 16).ok()?;
        let (encoding, mnemonic) = (fields.next()?.replace(' ', ""), fields.next()?.to_owned());
        let is_padding = mnemonic.starts_with("nop") || encoding.bytes().all(|digit| digit == b'0');
        let listed = Listed { length: encoding.len() / 2, mnemonic, operands: fields.next().unwrap_or("").to_owned() };
        (!is_padding && !listed.mnemonic.starts_with('.')).then(|| (address, listed, read.remove(&address)))
    });
    listed.collect()
}

/// At most one in a thousand may differ: hand-written code changes its mode and places its data in ways of its own.
fn check(target: &str, agrees: impl Fn(&Listed, &Read) -> bool) {
    let all = both(target);
    let differing = all.iter().filter(|(_, listed, read)| {
        !read.as_ref().is_some_and(|read| {
            usize::from(read.instruction.length) == listed.length
                && listed.target() == read.instruction.target
                && agrees(listed, read)
        })
    });
    let differing = differing.map(|(address, listed, read)| {
        format!(
            "{address:x}: {} {}, read as {:?}",
            listed.mnemonic,
            listed.operands,
            read.as_ref().map(|read| &read.text)
        )
    });
    let differing = differing.collect_vec();
    println!("{target}: {} of {} differ\n{}", differing.len(), all.len(), differing.iter().take(200).join("\n"));
    assert!(all.len() > 100_000 && differing.len() * 1000 <= all.len());
}

impl Listed {
    /// objdump writes a branch's target last, before the name of its function.
    fn target(&self) -> Option<u64> {
        u64::from_str_radix(self.operands.split_once(" <")?.0.rsplit([',', ' ']).next()?, 16).ok()
    }

    fn first_register(&self, names: &str) -> Option<u8> {
        let first = self.operands.split(',').next()?;
        names.split(' ').position(|name| name == first).map(|register| register as u8)
    }

    fn is_any(&self, beginnings: &str) -> bool {
        beginnings.split(' ').any(|beginning| self.mnemonic.starts_with(beginning))
    }
}

fn writes(read: &Read, register: u8, stack: u8) -> bool {
    read.effect.written.contains(register) || (register == stack && read.effect.stack != 0)
}

fn arm_agrees(listed: &Listed, read: &Read) -> bool {
    // The other names that objdump has for each operation or group.
    let others = match read.mnemonic.as_str() {
        "mov" => "lsl lsr asr ror rrx",
        "add" => "adr",
        "rsb" => "neg",
        "bcc" => "b",
        "ldr" => "pop",
        "str" => "push",
        "ldrb" => "ldrsb",
        "ldrh" => "ldrsh",
        "push" => "stm",
        "pop" => "ldm",
        "ldrex" => "strex",
        "mul" => "mla mls umul umla umaal smul smla sdiv udiv",
        "vldr" | "vstr" | "vfp" | "neon" => "v f ldf stf ldc stc mrc mcr pld dmb",
        "media" => "u s bf rev rbit clz pkh lsl lsr asr ror",
        "misc" => "clz pld dmb smul smla mrs msr clrex yield",
        _ => &read.mnemonic,
    };
    let is_named_alike = listed.is_any(&read.mnemonic) || listed.is_any(others);
    let only_reads = listed.is_any("str stm cmp cmn tst teq bx blx cb vldm vstm ldm vpush pld");
    let destination = listed.first_register(ARM_REGISTERS).filter(|_| !only_reads);
    let leaves = (listed.operands.starts_with("pc,") && !only_reads)
        || (listed.is_any("pop ldm") && listed.operands.contains("pc}"));
    let number = listed.operands.rsplit_once(", #").and_then(|(_, number)| number.parse::<i64>().ok());
    let has_number = number
        .zip(read.instruction.mention.number())
        .is_none_or(|(listed, ours)| listed as u32 == if read.mnemonic == "mvn" { !ours as u32 } else { ours as u32 });
    is_named_alike
        && has_number
        && destination.is_none_or(|it| writes(read, it, 13))
        && (!leaves || read.instruction.flow != Flow::Next)
}

fn mips_agrees(listed: &Listed, read: &Read) -> bool {
    // A name with a dot is that of a group.
    let name = read.text.split(' ').next().unwrap();
    let is_named_alike = name == listed.mnemonic || name.contains('.') || listed.is_any("neg ror movt movf");
    let only_reads = listed.is_any("b j sb sh sw sd mt ct mult div teq madd msub");
    let destination = listed.first_register(MIPS_REGISTERS).filter(|_| !only_reads);
    // Those that are written with all their operands have objdump's text, but for its spaces and the name of one register.
    let ours = read
        .text
        .split_once(' ')
        .map(|(_, operands)| operands.replace(' ', "").replace("fp", "s8"))
        .unwrap_or_default();
    let is_spelt = listed.is_any("add and or xor slt sub lw sw lb sb lh sh lui mov") && !ours.starts_with('(');
    is_named_alike && destination.is_none_or(|it| writes(read, it, 29)) && (!is_spelt || ours == listed.operands)
}

#[test]
fn arm_is_decoded_as_objdump_does() {
    check("arm-linux-gnueabi", arm_agrees);
}

#[test]
fn thumb_is_decoded_as_objdump_does() {
    check("arm-linux-gnueabihf", arm_agrees);
}

#[test]
fn mips_is_decoded_as_objdump_does() {
    check("mips-linux-gnu", mips_agrees);
}
