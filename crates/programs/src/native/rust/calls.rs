//! Which of the standard library's APIs a function is, from the system's functions that it reaches.
//!
//! An API is generic, so what code really calls is some inner function, whose name differs between releases and is
//! gone from a stripped file. What that function asks of the system stays the same.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma_evidence::{Function, vocabulary::value_of};

use crate::native::code::Routine;

/// An API reaches the system within this many calls. A panic, which may print a backtrace, takes more.
const DEPTH: usize = 3;

/// A write to a file, a pipe or anything else that has a descriptor.
pub const WRITE_TO_ANY: &str = "std::io::Write::write";

const OPEN: &str = "open open64 createfilew";
const READ: &str = "read readfile ntreadfile";
const WRITE: &str = "write writefile ntwritefile";
/// A standard stream has a lock, or on Windows a handle to ask for.
const STREAM: &str = "syscall getstdhandle";
const SPAWN: &str = "posix_spawnp execvp execve createprocessw";

/// Each API, with the sets of which it reaches one function each. The first that fits counts, so an API comes before
/// those that it uses.
const APIS: [(&str, &[&str]); 27] = [
    ("std::process::Command::output", &[SPAWN, "poll waitformultipleobjects", "waitpid wait4 getexitcodeprocess"]),
    ("std::process::Command::spawn", &[SPAWN]),
    ("std::process::Child::kill", &["kill terminateprocess"]),
    ("std::thread::spawn", &["pthread_create createthread"]),
    ("std::rt::lang_start", &["signal sigaction addvectoredexceptionhandler"]),
    ("std::net::TcpListener::bind", &["listen"]),
    ("std::net::TcpStream::connect", &["connect"]),
    ("std::net::ToSocketAddrs::to_socket_addrs", &["getaddrinfo"]),
    ("std::fs::copy", &["copy_file_range sendfile64 copyfileexw fcopyfile"]),
    ("std::fs::rename", &["rename movefileexw"]),
    ("std::fs::remove_dir_all", &["fdopendir ntopenfile ntcreatefile", "unlinkat setfileinformationbyhandle"]),
    ("std::fs::remove_file", &["unlink deletefilew"]),
    ("std::fs::remove_dir", &["rmdir removedirectoryw"]),
    ("std::fs::create_dir", &["mkdir createdirectoryw"]),
    ("std::fs::set_permissions", &["chmod fchmod setfileattributesw"]),
    ("std::fs::write", &[OPEN, WRITE]),
    ("std::fs::read", &[OPEN, READ]),
    ("std::fs::metadata", &["createfilew", "getfileinformationbyhandle"]),
    ("std::fs::read_dir", &["opendir findfirstfilew findfirstfileexw"]),
    ("std::fs::metadata", &["stat stat64 lstat lstat64"]),
    ("std::net::TcpStream::write", &["send"]),
    ("std::net::TcpStream::read", &["recv"]),
    ("std::env::var", &["getenv getenvironmentvariablew"]),
    ("std::fs::OpenOptions::open", &[OPEN]),
    ("std::io::Stdout::write", &[STREAM, WRITE]),
    ("std::io::Read::read", &[READ]),
    (WRITE_TO_ANY, &[WRITE]),
];

/// The API that each function amounts to, by the function's address. Only calls among those that are `standard` count.
pub fn apis(routines: &[Routine], functions: &[Function], standard: &[bool]) -> FxHashMap<u64, &'static str> {
    // Each set has a bit.
    let sets = APIS.iter().flat_map(|(_, sets)| *sets).unique().collect_vec();
    let mut bits = FxHashMap::<&str, u64>::default();
    for (bit, set) in sets.iter().enumerate() {
        set.split(' ').for_each(|name| *bits.entry(name).or_default() |= 1 << bit);
    }
    let bits_of = |name: &str| bits.get(name).copied().unwrap_or(0);
    let needs = APIS.map(|(api, needed)| {
        (api, sets.iter().positions(|set| needed.contains(set)).fold(0, |all, bit| all | 1_u64 << bit))
    });

    let callees =
        |routine: &Routine| routine.targets.iter().filter_map(|&to| Routine::position(routines, to)).collect_vec();
    let callees = routines.iter().map(callees).collect_vec();
    let direct = (0..routines.len()).map(|index| {
        let imports = functions[index].apis().map(|import| value_of(import));
        // A static file has the C library's functions in it.
        let linked = callees[index].iter().flat_map(|&callee| {
            functions[callee].name.as_deref().into_iter().chain(routines[callee].wraps.map(|call| call.name()))
        });
        if standard[index] { imports.chain(linked).fold(0, |all, name| all | bits_of(name)) } else { 0 }
    });
    let mut reached = direct.collect_vec();
    for _ in 0..DEPTH {
        let further = |index: usize| callees[index].iter().fold(reached[index], |all, &callee| all | reached[callee]);
        reached = (0..routines.len()).map(|index| if standard[index] { further(index) } else { 0 }).collect();
    }
    let api = |reached: u64| needs.iter().find(|(_, needed)| reached & needed == *needed).map(|(api, _)| *api);
    routines.iter().zip(reached).filter_map(|(routine, reached)| Some((routine.address, api(reached)?))).collect()
}

/// A demangled name as rules write it: `<&std::net::tcp::TcpStream as std::io::Read>::read` is
/// `std::net::TcpStream::read`, and `std::fs::write::inner` is `std::fs::write`.
pub fn api_name(function: &str) -> String {
    if !function.trim_start_matches(['<', '&']).starts_with("std::") {
        return function.to_owned();
    }
    let (owner, rest) = match function.strip_prefix('<') {
        Some(inner) => (inner.split([' ', '<', '>']).next().unwrap_or_default(), function.rsplit('>').next()),
        None => (function, None),
    };
    let parts = [owner.trim_start_matches('&')].into_iter().chain(rest).flat_map(|path| {
        path.split("::").map_while(|part| (!part.starts_with('<')).then(|| part.split('<').next().unwrap_or(part)))
    });
    let mut parts = parts.filter(|part| !part.is_empty()).collect_vec();
    parts.pop_if(|last| *last == "inner");
    // The standard library exports its types from its top modules.
    if let Some(type_index @ 3..) = parts.iter().position(|part| part.starts_with(char::is_uppercase)) {
        parts.drain(2..type_index);
    }
    parts.join("::")
}
