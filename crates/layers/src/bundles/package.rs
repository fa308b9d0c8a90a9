//! The native programs within a JAR or an APK. The package stays a program, in which those entries are empty.

use std::{
    borrow::Cow,
    io::{Cursor, Read},
    ops::Range,
};

use flate2::bufread::DeflateDecoder;
use stemma_evidence::{Wrapping, limits};
use stemma_programs::{Package, TELLING_BYTES};
use zip::{CompressionMethod, ZipArchive};

use super::{host, inflated, stored, stretch};
use crate::{Error, Opened, Room, Stub};

/// The entries that are too many to look into, by how their names end.
const ORDINARY: [&str; 4] = [".class", ".xml", ".properties", "/"];
/// How the names of the libraries of common frameworks start, after any `lib`. Unrelated packages carry them alike.
const FRAMEWORKS: &str = "androidx. crashlytics datastore_shared_counter. fbjni. flutter. folly_ glog. hermes \
    image_processing_util_jni. imagepipeline. jansi. jnidispatch. jsc. jsi. lz4-java. mono-native. monodroid. \
    monosgen- native-filters. native-imagetranscoder. netty_ react_ reactnative snappyjava. sqlcipher. sqlitejdbc. \
    unity. xamarin-app. yoga. zstd-jni";
/// Enough of a compressed entry to give its first bytes.
const OPENING: usize = 4096;
// The offset of the method in each header of an entry. The time, the checksum and the two sizes follow.
const LOCAL_METHOD: usize = 8;
const CENTRAL_METHOD: usize = 10;
const METHOD_TO_SIZES: usize = 18;

/// An entry that holds a native program.
struct Native<'a> {
    name: String,
    data: &'a [u8],
    is_deflated: bool,
    /// What is blanked: its data, and the fields that describe that.
    places: [Range<usize>; 3],
}

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    if !bytes.starts_with(b"PK\x03\x04") {
        return None;
    }
    let mut zip = ZipArchive::new(Cursor::new(bytes)).ok()?;
    limits::ARCHIVE_FILES.check(zip.len()).ok()?;
    let names: Vec<_> = zip.file_names().map(|name| name.map(Cow::into_owned).unwrap_or_default()).collect();
    Package::of(&names.iter().map(String::as_str).collect::<Vec<_>>())?;

    let (mut opened, mut places) = (Opened::new(Wrapping::Package), Vec::new());
    for (index, name) in names.into_iter().enumerate().filter(|(_, it)| !ORDINARY.iter().any(|end| it.ends_with(end))) {
        let Some(native) = Native::at(&mut zip, index, name, bytes) else { continue };
        if native.is_framework() {
            opened.runtime.push(native.name);
            continue;
        }
        opened.unread = opened.add_file(&native.name, room, |room| native.content(room)).err();
        if opened.members.last().is_some_and(|member| member.content.is_ok()) && opened.unread.is_none() {
            places.extend(native.places);
        }
    }
    opened.members.first()?;
    let mut rest = bytes.to_vec();
    for place in places {
        rest.get_mut(place).unwrap_or_default().fill(0);
    }
    Some(Opened { stub: Stub::Program(rest), ..opened })
}

impl<'a> Native<'a> {
    /// As Android does, it ignores the flag for encryption and the checksum, and takes an unknown method for deflate.
    fn at(zip: &mut ZipArchive<Cursor<&[u8]>>, index: usize, name: String, bytes: &'a [u8]) -> Option<Self> {
        let entry = zip.by_index_raw(index).ok()?;
        let (offset, is_deflated) = (entry.data_start()?, entry.compression() != CompressionMethod::Stored);
        let data = stretch(bytes, offset, entry.compressed_size()).ok()?;
        let mut start = [0; TELLING_BYTES];
        let opening = data.get(..OPENING).unwrap_or(data);
        if is_deflated {
            DeflateDecoder::new(opening).read_exact(&mut start)
        } else {
            (&*opening).read_exact(&mut start)
        }
        .ok()?;
        let fields = |header: u64, method| header as usize + method..header as usize + method + METHOD_TO_SIZES;
        let places = [
            offset as usize..offset as usize + data.len(),
            fields(entry.header_start(), LOCAL_METHOD),
            fields(entry.central_header_start(), CENTRAL_METHOD),
        ];
        host::is_native(&start).then_some(Self { name, data, is_deflated, places })
    }

    fn is_framework(&self) -> bool {
        let name = self.name.rsplit('/').next().unwrap_or_default();
        FRAMEWORKS.split(' ').any(|start| name.strip_prefix("lib").unwrap_or(name).starts_with(start))
    }

    fn content(&self, room: &mut Room) -> Result<Cow<'a, [u8]>, Error> {
        if self.is_deflated { inflated(self.data, DeflateDecoder::new, room) } else { stored(self.data, room) }
    }
}
