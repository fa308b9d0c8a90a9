//! Linux's system calls on x86, which are all that a static and stripped program shows of what it does.

use std::sync::LazyLock;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, Register};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::x86::immediate;
use crate::{
    image::{clipped, memory::Memory},
    native::{code::Routine, machine::x86::bitness},
};

/// Those that tell of a behaviour, each with its number on x86-64 and on x86.
const TABLE: &str = "\
    read:0:3 write:1:4 open:2:5 close:3:6 stat:4:106 mmap:9:90 mprotect:10:125 ioctl:16:54 access:21:33 pipe:22:42 \
    dup2:33:63 nanosleep:35:162 socket:41:359 connect:42:362 accept:43: sendto:44:369 recvfrom:45:371 \
    sendmsg:46:370 recvmsg:47:372 bind:49:361 listen:50:363 setsockopt:54:366 clone:56:120 fork:57:2 \
    vfork:58:190 execve:59:11 kill:62:37 uname:63:122 flock:73:143 truncate:76:92 ftruncate:77:93 \
    getdents:78:141 getcwd:79:183 chdir:80:12 rename:82:38 mkdir:83:39 rmdir:84:40 creat:85:8 link:86:9 \
    unlink:87:10 symlink:88:83 readlink:89:85 chmod:90:15 fchmod:91:94 chown:92:182 sysinfo:99:116 ptrace:101:26 \
    getuid:102:24 setuid:105:23 setgid:106:46 geteuid:107:49 setsid:112:66 utime:132:30 statfs:137:99 \
    prctl:157:172 chroot:161:61 mount:165:21 umount2:166:52 reboot:169:88 init_module:175:128 \
    delete_module:176:129 getdents64:217:220 openat:257:295 mkdirat:258:296 unlinkat:263:301 renameat:264:302 \
    fchmodat:268:306 utimensat:280:320 accept4:288:364 dup3:292:330 pipe2:293:331 process_vm_readv:310:347 \
    process_vm_writev:311:348 finit_module:313:350 getrandom:318:355 memfd_create:319:356 execveat:322:358";
/// A longer function does more than pass its arguments on.
const LONGEST_WRAPPER: u64 = 256;

/// By whether it is for 64 bits, and by number.
static NAMES: LazyLock<FxHashMap<(bool, u64), &str>> = LazyLock::new(|| {
    let entries = TABLE.split(' ').filter_map(|entry| entry.split(':').collect_array());
    let numbers = entries.flat_map(|[name, wide, narrow]| [(true, wide, name), (false, narrow, name)]);
    numbers.filter_map(|(is_wide, number, name)| Some(((is_wide, number.parse().ok()?), name))).collect()
});

/// The constant that EAX holds, as far as the instructions before it tell.
#[derive(Default)]
pub(super) struct Syscalls(Option<u64>);

impl Syscalls {
    /// Takes the next instruction, and names the system call that it makes.
    pub fn follow(&mut self, instruction: &Instruction) -> Option<&'static str> {
        let is_wide = match instruction.mnemonic() {
            Mnemonic::Syscall => true,
            Mnemonic::Int if instruction.immediate8() == 0x80 => false,
            // glibc enters the kernel through a pointer in the thread's block.
            Mnemonic::Call if instruction.segment_prefix() == Register::GS => false,
            Mnemonic::Cmp | Mnemonic::Test | Mnemonic::Push => return None,
            mnemonic => {
                if mnemonic == Mnemonic::Call || instruction.op0_register().full_register() == Register::RAX {
                    let is_cleared =
                        mnemonic == Mnemonic::Xor && instruction.op0_register() == instruction.op1_register();
                    let moved = (mnemonic == Mnemonic::Mov).then(|| immediate(instruction, 1)).flatten();
                    self.0 = moved.or(is_cleared.then_some(0));
                }
                return None;
            }
        };
        NAMES.get(&(is_wide, self.0.take()?)).copied()
    }
}

/// The one system call that a short function makes, so that a call to it counts as that.
pub(super) fn wrapped(memory: &Memory, routine: &Routine) -> Option<&'static str> {
    let size =
        routine.blocks.last()?.addresses.end.checked_sub(routine.address).filter(|size| *size <= LONGEST_WRAPPER)?;
    let (bytes, mut syscalls) = (clipped(memory.at(routine.address), 0, size), Syscalls::default());
    let code = Decoder::with_ip(bitness(memory.image), bytes, routine.address, DecoderOptions::NONE);
    code.into_iter().filter_map(|instruction| syscalls.follow(&instruction)).all_equal_value().ok()
}
