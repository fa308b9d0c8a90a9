//! What a run shows of any program: its loader, its C library's set-up, and plain input and output.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::sample::{
    Features, View,
    vocabulary::{Kind, prefix_of, value_of},
};

/// The calls of Linux, and then those of Windows.
const CALLS: &str = "access arch_prctl brk close execve exit_group faccessat fadvise64 fcntl fstat fstat64 futex \
    getrandom ioctl lseek mmap mmap2 mprotect munmap newfstatat open openat pread64 prlimit64 read rseq rt_sigaction \
    rt_sigprocmask set_robust_list set_thread_area set_tid_address set_tls stat statx ugetrlimit write \
    __libc_start_main __cxa_atexit __cxa_finalize setlocale bindtextdomain textdomain malloc calloc realloc free \
    getenv strlen strcmp strncmp strrchr memcpy __errno_location fflush fclose fileno __fpending __freading exit \
    ldrloaddll ldrunloaddll ldrgetdllhandle ldrgetprocedureaddress ntallocatevirtualmemory ntfreevirtualmemory \
    ntprotectvirtualmemory ntcreatesection ntopensection ntmapviewofsection ntunmapviewofsection ntclose ntopenkey \
    ntopenkeyex ntqueryvaluekey ntopenfile ntqueryattributesfile ntquerysysteminformation ntterminateprocess \
    regopenkeyexw regqueryvalueexw regclosekey deviceiocontrol getsystemmetrics getsystemtimeasfiletime getfiletype \
    setunhandledexceptionfilter seterrormode systemfunction036 isprocessdpiaware themeinitapihook \
    dwmiscompositionenabled coinitializeex couninitialize coregisterinitializespy corevokeinitializespy";
/// How the files and keys start that a system reads for each program.
const PLACES: [&str; 16] = [
    "/etc/ld.so.",
    "/etc/locale",
    "/lib/",
    "/lib64/",
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/share/locale",
    "c:\\device\\ksecdd",
    "\\device\\ksecdd",
    "c:\\windows\\globalization\\",
    "c:\\windows\\fonts\\",
    "c:\\windows\\winsxs\\",
    "hklm\\software\\microsoft\\windows\\windows error reporting\\",
    "hklm\\software\\microsoft\\windows nt\\currentversion\\gre_initialize",
    "hklm\\software\\microsoft\\ctf\\",
    "hklm\\system\\currentcontrolset\\control\\nls\\",
];

static IS_CALLED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| CALLS.split_whitespace().collect());

fn is_start_up(view: View, attribute: &str) -> bool {
    let (is, value) = (|kind: Kind| prefix_of(attribute) == kind.prefix(), value_of(attribute));
    if view == View::Calls || is(Kind::Api) {
        return value.split('>').all(|call| IS_CALLED.contains(call));
    }
    let is_reading = [Kind::FileOpen, Kind::FileRead, Kind::RegistryOpen, Kind::RegistryRead].into_iter().any(is);
    is(Kind::Activity) || (is_reading && PLACES.iter().any(|place| value.starts_with(place)))
}

/// Takes it out of what reports and traces have given.
pub(super) fn leave_out(features: &mut Features) {
    for (&view, attributes) in
        features.views.iter_mut().filter(|(view, _)| matches!(view, View::Calls | View::Behaviour))
    {
        attributes.retain(|attribute| !is_start_up(view, attribute));
    }
}
