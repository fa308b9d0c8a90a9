//! The libraries of compilers and frameworks, which unrelated wrappers carry alike.
//!
//! On Windows a name alone proves nothing, as a payload is often called after a library so that another program loads it.

use std::sync::LazyLock;

use memchr::memmem;
use object::{
    LittleEndian,
    elf::ELFMAG,
    pe::{ImageNtHeaders32, ImageNtHeaders64},
    read::pe::{ImageNtHeaders, PeFile},
};
use regex_lite::Regex;
use stemma_evidence::Wrapping;

use crate::{Member, Opened, signature};

static MICROSOFT: LazyLock<Regex> = LazyLock::new(|| {
    let stems = r"(vcruntime|msvc[prm]|concrt|vccorlib|vcomp|vcamp|mfcm?|d3dcompiler_)\d\w*|ucrtbase|api-ms-win-[\w-]+";
    Regex::new(&format!(r"^({stems})\.dll$")).expect("the pattern is valid")
});

/// The unsigned libraries of GCC and of Android's NDK: how each one's name starts, and a symbol that it exports.
const UNSIGNED: [(&str, &str); 4] = [
    ("libgcc_s", "_Unwind_Resume"),
    ("libstdc++", "__cxa_throw"),
    ("libc++_shared", "__cxa_throw"),
    ("libwinpthread-1", "pthread_create"),
];

/// How the names of the DLLs start that those import from.
const BASIC_LIBRARIES: [&str; 5] = ["kernel32", "msvcrt", "api-ms-win-crt-", "libgcc_s", "libwinpthread-1"];
/// The universal C runtime has 15 parts.
const MOST_IMPORTED: usize = 32;

/// How the names of the libraries of Java's and Android's common frameworks start, after any `lib`.
const FRAMEWORKS: &str = "androidx. crashlytics datastore_shared_counter. fbjni. flutter. folly_ glog. hermes \
    image_processing_util_jni. imagepipeline. jansi. jnidispatch. jsc. jsi. lz4-java. mono-native. monodroid. \
    monosgen- native-filters. native-imagetranscoder. netty_ react_ reactnative snappyjava. sqlcipher. sqlitejdbc. \
    unity. xamarin-app. yoga. zstd-jni";

impl Opened<'_> {
    /// The same, with the members that are a runtime's named in [`Self::runtime`] instead.
    pub fn without_runtimes(mut self) -> Self {
        let is_package = self.wrapping == Wrapping::Package;
        self.runtime
            .extend(self.members.extract_if(.., |member| is_runtime(member, is_package)).map(|member| member.name));
        self
    }
}

fn is_runtime(member: &Member, is_in_package: bool) -> bool {
    let (Ok(bytes), Some(name)) = (&member.content, member.name.rsplit(['/', '\\']).next()) else { return false };
    let name = name.to_ascii_lowercase();
    let stem = name.strip_prefix("lib").unwrap_or(&name);
    if is_in_package && FRAMEWORKS.split(' ').any(|start| stem.starts_with(start)) {
        return true;
    }
    if MICROSOFT.is_match(&name) {
        return signature(bytes).is_some_and(|signature| memmem::find(signature, b"Microsoft Corporation").is_some());
    }
    let names = |symbol: &str| memmem::find(bytes, format!("\0{symbol}\0").as_bytes()).is_some();
    let needs_little = || match bytes.starts_with(&ELFMAG) {
        true => !["socket", "dlopen", "system", "execve"].into_iter().any(names),
        false => {
            imports_basics::<ImageNtHeaders64>(bytes).or_else(|| imports_basics::<ImageNtHeaders32>(bytes))
                == Some(true)
        }
    };
    UNSIGNED.iter().any(|(start, symbol)| name.starts_with(start) && names(symbol) && needs_little())
}

/// Whether a DLL imports from [`BASIC_LIBRARIES`] alone.
fn imports_basics<Headers: ImageNtHeaders>(bytes: &[u8]) -> Option<bool> {
    let table = PeFile::<Headers>::parse(bytes).ok()?.import_table().ok()??;
    let mut descriptors = table.descriptors().ok()?;
    for _ in 0..=MOST_IMPORTED {
        let Some(descriptor) = descriptors.next().ok()? else { return Some(true) };
        let library = table.name(descriptor.name.get(LittleEndian)).ok()?.to_ascii_lowercase();
        if !BASIC_LIBRARIES.iter().any(|start| library.starts_with(start.as_bytes())) {
            return Some(false);
        }
    }
    Some(false)
}
