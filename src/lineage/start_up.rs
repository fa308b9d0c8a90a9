//! What a run shows of any program: its loader, its C library's set-up, and plain input and output.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::sample::{
    Features, View, background,
    vocabulary::{self, Kind, prefix_of, value_of},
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
/// How the files start that Linux reads for each program. Those of Windows are background.
const PLACES: [&str; 7] =
    ["/etc/ld.so.", "/etc/locale", "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/share/locale"];

static IS_CALLED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| CALLS.split_whitespace().collect());

fn is_start_up(view: View, attribute: &str) -> bool {
    let (is, value) = (|kind: Kind| prefix_of(attribute) == kind.prefix(), value_of(attribute));
    if view == View::Calls || is(Kind::Api) {
        return value.split('>').all(|call| IS_CALLED.contains(call));
    }
    let is_reading = [Kind::FileOpen, Kind::FileRead].into_iter().any(is);
    // The readers leave the background out, but an analysis that an earlier release saved still holds it.
    let is_background = vocabulary::parse(attribute).is_some_and(|(kind, value)| background::includes(kind, value));
    is(Kind::Activity) || is_background || (is_reading && PLACES.iter().any(|place| value.starts_with(place)))
}

/// Takes it out of what reports and traces have given.
pub(super) fn leave_out(features: &mut Features) {
    for (&view, attributes) in
        features.views.iter_mut().filter(|(view, _)| matches!(view, View::Calls | View::Behaviour))
    {
        attributes.retain(|attribute| !is_start_up(view, attribute));
    }
}
