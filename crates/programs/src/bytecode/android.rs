//! The manifest of an Android package, in the binary XML of AOSP's `ResourceTypes.h`.
//!
//! Written by hand, as five attributes are needed, and must be found as Android finds them in files that are made to
//! break other readers.

use super::{
    budget::Budget,
    cursor::Cursor,
    text::{LONGEST_NAME, utf8, utf16},
};

constants! { u16: STRING_POOL = 0x0001, START_ELEMENT = 0x0102, END_ELEMENT = 0x0103, RESOURCE_MAP = 0x0180 }
/// The size of the part that all chunks' headers share.
const CHUNK_HEADER: u32 = 8;
const UTF8_FLAG: u32 = 0x100;

// Android knows its own attributes by these numbers, so an obfuscator may change their names.
constants! { u32:
    NAME = 0x0101_0003, MIN_SDK_VERSION = 0x0101_020c, VERSION_CODE = 0x0101_021b, VERSION_NAME = 0x0101_021c,
    TARGET_SDK_VERSION = 0x0101_0270,
}

const NO_NAMESPACE: u32 = u32::MAX;
const ATTRIBUTE_SIZE: usize = 20;
constants! { u8: TYPE_STRING = 0x03, TYPE_DECIMAL = 0x10, TYPE_HEXADECIMAL = 0x11 }

/// What `AndroidManifest.xml` says of an app.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The application ID, such as `org.example.app`.
    pub package: String,
    /// The version name, or failing that the version code.
    pub version: Option<String>,
    /// The API level it was built for, which is its lowest unless it names another.
    pub target_sdk: Option<u32>,
    /// The permissions it asks for, sorted and each once.
    pub permissions: Vec<String>,
}

/// Reads a compiled `AndroidManifest.xml`. One that is cut short gives what it has, if that includes the package.
pub fn manifest(binary_xml: &[u8]) -> Option<Manifest> {
    let budget = Budget::for_entries(binary_xml.len());
    let mut names = Names::default();
    let mut manifest = None::<Manifest>;
    let mut depth = 0u32;
    // Android does not check the type of the outer chunk.
    let header_size = Cursor(binary_xml).skip(2)?.u16()?;
    let mut chunks = Cursor::at(binary_xml, header_size);
    while let Some((kind, chunk, body)) = next_chunk(&mut chunks) {
        match kind {
            STRING_POOL if manifest.is_none() => _ = names.set_pool(chunk, body),
            RESOURCE_MAP if manifest.is_none() => names.resources = body.as_chunks().0,
            START_ELEMENT => {
                let element = if depth < 2 { Element::parse(body, &names) } else { None };
                match (&mut manifest, element) {
                    (None, Some(root)) => manifest = Some(read_root(&root)?),
                    (Some(manifest), Some(child)) => read_child(&child, manifest, &budget),
                    (_, None) => {}
                }
                depth += 1;
            }
            END_ELEMENT if depth == 1 => break,
            END_ELEMENT => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    let mut manifest = manifest?;
    manifest.permissions.sort();
    manifest.permissions.dedup();
    Some(manifest)
}

/// Takes a chunk, and gives its type, all of its bytes, and those after its header.
fn next_chunk<'a>(chunks: &mut Cursor<'a>) -> Option<(u16, &'a [u8], &'a [u8])> {
    let mut header = *chunks;
    let (kind, header_size, size) = (header.u16()?, header.u16()?, header.u32()?);
    let chunk = chunks.take(size).filter(|_| size >= CHUNK_HEADER)?;
    Some((kind, chunk, Cursor::at(chunk, header_size).0))
}

fn read_root(root: &Element) -> Option<Manifest> {
    let is_package = |attribute: &Attribute| {
        attribute.namespace == NO_NAMESPACE && root.names.string(attribute.name).as_deref() == Some("package")
    };
    let package = root.attributes().find(is_package).filter(|_| root.name == "manifest")?;
    Some(Manifest {
        package: root.names.string(package.raw).or_else(|| root.text(&package))?,
        version: root.value(VERSION_NAME).or_else(|| root.value(VERSION_CODE)),
        ..Manifest::default()
    })
}

fn read_child(child: &Element, manifest: &mut Manifest, budget: &Budget) {
    match child.name.as_str() {
        "uses-sdk" => {
            let level = child.value(TARGET_SDK_VERSION).or_else(|| child.value(MIN_SDK_VERSION));
            manifest.target_sdk = level.and_then(|level| level.parse().ok());
        }
        "uses-permission" | "uses-permission-sdk-23" | "uses-permission-sdk-m" => {
            manifest.permissions.extend(budget.entry(|| child.value(NAME)));
        }
        _ => {}
    }
}

/// The pool of strings, and the resource number of each that names an attribute.
#[derive(Default)]
struct Names<'a> {
    offsets: &'a [[u8; 4]],
    text: &'a [u8],
    is_utf8: bool,
    resources: &'a [[u8; 4]],
}

impl<'a> Names<'a> {
    fn set_pool(&mut self, chunk: &'a [u8], body: &'a [u8]) -> Option<()> {
        let mut header = Cursor::at(chunk, CHUNK_HEADER);
        let (count, _styles, flags, start) = (header.u32()?, header.u32()?, header.u32()?, header.u32()?);
        self.offsets = Cursor(body).clipped(4 * u64::from(count)).as_chunks().0;
        self.text = Cursor::at(chunk, start).0;
        self.is_utf8 = flags & UTF8_FLAG != 0;
        Some(())
    }

    fn string(&self, index: u32) -> Option<String> {
        let mut cursor = Cursor::at(self.text, u32::from_le_bytes(*self.offsets.get(index as usize)?));
        // The top bit of a length says that it goes on in a second unit.
        if self.is_utf8 {
            let mut length = || match u16::from(cursor.u8()?) {
                high @ 0x80.. => Some((high & 0x7f) << 8 | u16::from(cursor.u8()?)),
                length => Some(length),
            };
            let (_units, size) = (length()?, length()?);
            return Some(utf8(cursor.take(size)?));
        }
        let units = match u64::from(cursor.u16()?) {
            high @ 0x8000.. => (high & 0x7fff) << 16 | u64::from(cursor.u16()?),
            units => units,
        };
        Some(utf16(cursor.take(2 * units)?, LONGEST_NAME))
    }

    fn resource(&self, index: u32) -> Option<u32> {
        self.resources.get(index as usize).copied().map(u32::from_le_bytes)
    }
}

struct Element<'a> {
    names: &'a Names<'a>,
    name: String,
    attributes: &'a [u8],
    stride: usize,
}

struct Attribute {
    namespace: u32,
    name: u32,
    /// The index of the value as it was written.
    raw: u32,
    kind: u8,
    data: u32,
}

impl<'a> Element<'a> {
    fn parse(body: &'a [u8], names: &'a Names) -> Option<Self> {
        let mut cursor = Cursor(body);
        let (_namespace, name) = (cursor.u32()?, cursor.u32()?);
        let (start, stride, count) = (cursor.u16()?, cursor.u16()?, cursor.u16()?);
        let attributes = Cursor::at(body, start).clipped(u64::from(stride) * u64::from(count));
        Some(Self { names, name: names.string(name)?, attributes, stride: usize::from(stride).max(ATTRIBUTE_SIZE) })
    }

    fn attributes(&self) -> impl Iterator<Item = Attribute> {
        self.attributes.chunks(self.stride).map(Cursor).filter_map(|mut cursor| {
            let (namespace, name, raw) = (cursor.u32()?, cursor.u32()?, cursor.u32()?);
            Some(Attribute { namespace, name, raw, kind: cursor.skip(3)?.u8()?, data: cursor.u32()? })
        })
    }

    fn value(&self, resource: u32) -> Option<String> {
        self.text(&self.attributes().find(|attribute| self.names.resource(attribute.name) == Some(resource))?)
    }

    /// A reference to a resource has none, as its value is in another file.
    fn text(&self, attribute: &Attribute) -> Option<String> {
        match attribute.kind {
            TYPE_STRING => self.names.string(attribute.data),
            TYPE_DECIMAL | TYPE_HEXADECIMAL => Some(attribute.data.to_string()),
            _ => None,
        }
    }
}
