//! The signatures of PE files.

use memchr::memmem;
use object::{
    LittleEndian,
    pe::{IMAGE_DIRECTORY_ENTRY_SECURITY, ImageDataDirectory, ImageNtHeaders32, ImageNtHeaders64},
    read::pe::{ImageNtHeaders, PeFile},
};
use sha1::Sha1;
use sha2::{Digest, Sha256};

/// Where the checksum lies in the NT headers of either width.
const CHECKSUM: usize = 88;

/// A file's Authenticode signature, unless it was made for other bytes. Its certificates are not verified.
pub fn signature(bytes: &[u8]) -> Option<&[u8]> {
    let (covered, signature) = divide::<ImageNtHeaders64>(bytes).or_else(|| divide::<ImageNtHeaders32>(bytes))?;
    let holds = |digest: Vec<u8>| memmem::find(signature, &digest).is_some();
    (holds(digest::<Sha256>(covered)) || holds(digest::<Sha1>(covered))).then_some(signature)
}

/// What a signature covers, which is all but the checksum and its own directory entry, and the signature.
fn divide<Headers: ImageNtHeaders>(bytes: &[u8]) -> Option<([&[u8]; 3], &[u8])> {
    let file = PeFile::<Headers>::parse(bytes).ok()?;
    let start = file.data_directory(IMAGE_DIRECTORY_ENTRY_SECURITY)?.virtual_address.get(LittleEndian) as usize;
    let (headers, width) = (file.dos_header().nt_headers_offset() as usize, size_of::<ImageDataDirectory>());
    let (checksum, entry) =
        (headers + CHECKSUM, headers + size_of::<Headers>() + IMAGE_DIRECTORY_ENTRY_SECURITY * width);
    let covered = [bytes.get(..checksum)?, bytes.get(checksum + 4..entry)?, bytes.get(entry + width..start)?];
    Some((covered, bytes.get(start..)?))
}

fn digest<D: Digest>(parts: [&[u8]; 3]) -> Vec<u8> {
    parts.into_iter().fold(D::new(), D::chain_update).finalize().to_vec()
}
