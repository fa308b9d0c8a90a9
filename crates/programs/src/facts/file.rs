//! The facts of a file as a whole: its symbols, sections and strings.

use std::{net::Ipv4Addr, sync::LazyLock};

use itertools::Itertools;
use regex_lite::Regex;
use rustc_hash::FxHashMap;
use stemma_evidence::{
    Basis, Features, IMPORT_TABLE, Indicator, Indicators, Observed, View,
    behaviour::{Arch, Fact, Field, FileFormat, Os, Scan, Target},
    platform::Container,
    vocabulary::{Kind, value_of},
};

use crate::{
    image::{Image, Role},
    runs,
};

/// The shortest string that a rule sees, as in capa.
pub(super) const SHORTEST: usize = 4;
/// A longer run of text is cut into pieces.
const LONGEST: usize = 2048;
/// Hosts that only name a standard or vouch for a signature, and that countless files hold.
const BOILERPLATE: [&str; 7] = ["schemas.", "w3.org", "://crl", "://ocsp", "://cacerts.", "/pki", "ns.adobe.com"];

/// The endings of domains that are common, and that are no extensions of files or names of members.
const DOMAINS: &str = "com net org biz ru cn su top xyz club online site pw tk ml ga cf gq uk de fr nl eu br ir kr jp \
    ua us onion example";

/// What a program in machine code is for.
pub(super) fn target(image: &Image) -> Target {
    Target {
        os: match image.container {
            // The system of raw code is only a guess.
            Container::Raw => Os::Any,
            _ if image.is_android => Os::Android,
            _ => Os::Only(image.system),
        },
        arch: Some(Arch::Only(image.processor)),
        format: match image.container {
            Container::Pe32 | Container::Pe32Plus => Some(FileFormat::Pe),
            Container::Elf => Some(FileFormat::Elf),
            Container::MachO | Container::Universal | Container::Raw => None,
        },
    }
}

pub(super) fn add_tables(scan: &mut Scan, image: &Image) {
    let mut add = |field, name: &str| scan.add_to_file(Fact::Name(field, name), || false);
    let mut library = None;
    for (position, name) in image.imports.names.iter().enumerate() {
        if image.imports.libraries.binary_search(&position).is_ok() {
            library = image.container.is_pe().then(|| library_stem(name));
        } else {
            add(Field::Import, &api_name(name));
            library.into_iter().for_each(|library| add(Field::Import, &format!("{library}.{name}")));
        }
    }
    image.exports.names.iter().for_each(|name| add(Field::Export, name));
    image.sections.iter().for_each(|name| add(Field::Section, name));
    if holds_pe(image.file) {
        add(Field::Characteristic, "embedded pe");
    }
}

/// A symbol as a rule writes it, without what a linker adds: `readdir$INODE64`, `unlink@GLIBC_2.2` and `_Sleep@4` lose
/// their endings, and an ordinal is `library.#1`. The scan itself knows a C library's aliases, such as `__unlink`.
pub(super) fn api_name(symbol: &str) -> String {
    if let Some((library, ordinal)) = symbol.rsplit_once('#').filter(|(_, ordinal)| ordinal.parse::<u16>().is_ok()) {
        return format!("{}.#{ordinal}", library_stem(library));
    }
    let (name, ending) = symbol.split_at(symbol.find(['$', '@']).unwrap_or(symbol.len()));
    // The mangled names of C++ and Rust hold these signs too, among other signs or lower-case letters.
    let is_c_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_c_name || ending.contains(char::is_lowercase) {
        return symbol.to_owned();
    }
    let is_stdcall = ending.strip_prefix('@').is_some_and(|size| size.parse::<u16>().is_ok());
    name.strip_prefix('_').filter(|_| is_stdcall).unwrap_or(name).to_owned()
}

/// A library as rules write it before a symbol.
pub(super) fn library_stem(library: &str) -> &str {
    library.rsplit_once('.').map_or(library, |(stem, _)| stem)
}

/// Whether the headers of another PE file lie in it, plain or XORed with one byte.
fn holds_pe(file: &[u8]) -> bool {
    const BATCH: usize = 4096;
    let is_header = |start: usize| {
        let key = file[start] ^ b'M';
        let word = |at: usize| Some(file.get(at..)?.first_chunk::<4>()?.map(|byte| byte ^ key));
        let signature =
            word(start + 0x3c).and_then(|offset| word(start.checked_add(u32::from_le_bytes(offset) as usize)?));
        signature == Some(*b"PE\0\0")
    };
    // Under any key, the two letters of the magic number differ in the same bits.
    let mut differences = Vec::new();
    (1..file.len()).step_by(BATCH).any(|first| {
        differences.clear();
        differences.extend(file[first..].iter().zip(&file[first + 1..]).take(BATCH).map(|(one, next)| one ^ next));
        memchr::memchr_iter(b'M' ^ b'Z', &differences).any(|offset| is_header(first + offset))
    })
}

/// `address` is asked for only if a rule names the string.
pub(super) fn add_string(
    scan: &mut Scan,
    text: &str,
    libraries: &FxHashMap<&str, &str>,
    address: impl FnOnce() -> Option<u64>,
) {
    scan.add_to_file_at(Fact::String(text), || {
        let origin = Kind::String.attribute(text).and_then(|attribute| libraries.get(attribute.as_str()).copied());
        (address(), origin.is_some_and(|origin| origin != IMPORT_TABLE))
    });
}

/// Adds every run of text in a file, wherever it lies.
pub(super) fn add_strings(scan: &mut Scan, image: &Image, libraries: &FxHashMap<&str, &str>) {
    let address = |offset: usize| {
        let mut mapped = image.regions.iter().filter(|region| !matches!(region.role, Role::Overlay | Role::Trailer));
        let region = mapped.find(|region| (region.offset..region.offset + region.bytes.len()).contains(&offset))?;
        region.address.checked_add((offset - region.offset) as u64)
    };
    let mut add = |run: &[u8], offset: usize, width: usize| {
        for (index, piece) in run.chunks(LONGEST).enumerate() {
            let text = str::from_utf8(piece).expect("a run is in ASCII");
            add_string(scan, text, libraries, || address(offset + index * LONGEST * width));
        }
    };
    runs::narrow(image.file, SHORTEST).for_each(|run| add(&image.file[run.clone()], run.start, 1));
    runs::wide(image.file, SHORTEST).for_each(|(offset, run)| add(&run, offset, 2));
}

/// Whether a text is a domain in lower case, with or without a port.
fn is_domain(text: &str) -> bool {
    let name = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(text, |(name, _)| name);
    let is_label =
        |label: &str| !label.is_empty() && label.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    name.rsplit_once('.').is_some_and(|(rest, end)| {
        rest.len() > 3 && DOMAINS.split_ascii_whitespace().any(|known| known == end) && rest.split('.').all(is_label)
    }) && !name.starts_with("java")
        && !BOILERPLATE.iter().any(|part| name.contains(part))
}

/// Adds the URLs and the hosts among a program's own strings.
pub fn with_digest(mut observed: Observed, features: &Features) -> Observed {
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)(?:https?|ftp|wss?|tcp)://([a-z0-9-]+(?:\.[a-z0-9-]+)+)[^\s"'<>()\\]*"#).expect("it is fixed")
    });
    let is_address = |text: &str| {
        let address = text.split(':').next().and_then(|address| address.parse::<Ipv4Addr>().ok());
        // Versions and object identifiers have this form too, but small numbers.
        address.is_some_and(|it| {
            !it.is_loopback() && it.octets()[0] > 0 && it.octets().iter().filter(|it| **it > 30).count() > 1
        })
    };
    // Without a scheme, a name is taken for a host only in a program that could look it up.
    let resolves = observed.behaviours.iter().any(|behaviour| behaviour.tactic == "Command and Control");
    let is_host = |text: &str| is_address(text) || (resolves && is_domain(text));
    let is_candidate = |text: &str| text.contains("://") || (text.contains('.') && is_host(&text.to_ascii_lowercase()));
    let found =
        features.views.get(&View::Strings).into_iter().flatten().filter(|it| is_candidate(value_of(it))).collect_vec();
    let spelt = features.spellings.iter().filter(|text| is_candidate(text));
    let spelt: FxHashMap<_, _> =
        spelt.filter_map(|text| Some((Kind::String.attribute(text)?, text.as_str()))).collect();
    let own = found.into_iter().filter(|attribute| !features.origins.iter().any(|(_, all)| all.contains(*attribute)));
    let texts = own.map(|attribute| spelt.get(attribute).copied().unwrap_or(value_of(attribute))).collect_vec();
    let urls = texts.iter().flat_map(|text| URL.captures_iter(text));
    let urls = urls.filter(|url| !BOILERPLATE.iter().any(|part| url[0].contains(part))).collect_vec();
    let addresses = texts.iter().filter(|text| is_host(text)).map(|text| (*text).to_owned());
    let hosts = addresses.chain(urls.iter().map(|url| url[1].to_lowercase())).unique();
    observed.digest.extend(Indicators::new(Indicator::Host, Basis::CanDo, hosts));
    observed.digest.extend(Indicators::new(
        Indicator::Url,
        Basis::CanDo,
        urls.iter().map(|url| url[0].to_owned()).unique(),
    ));
    observed
}
