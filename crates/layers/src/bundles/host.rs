//! The executable that a bundle is appended to.

use memchr::memmem;

/// Whether another PE or ELF file starts before an offset. What lies there may then be that one's, and this a carrier.
pub fn has_guest_before(bytes: &[u8], offset: usize) -> bool {
    /// Where the DOS header gives the offset of the PE header.
    const E_LFANEW: usize = 0x3c;
    let starts = |magic| memmem::find_iter(&bytes[..offset], magic).filter(|&at| at > 0).map(|at| &bytes[at..]);
    let is_pe = |file: &[u8]| {
        let header = file.get(E_LFANEW..).and_then(<[u8]>::first_chunk).map(|&field| u32::from_le_bytes(field));
        header.and_then(|header| file.get(header as usize..)).is_some_and(|header| header.starts_with(b"PE\0\0"))
    };
    // Its type, its processor and its version, in either byte order.
    let is_elf =
        |file: &[u8]| matches!(file.get(16..24), Some([2 | 3, 0, _, _, 1, 0, 0, 0] | [0, 2 | 3, _, _, 0, 0, 0, 1]));
    starts(&b"MZ"[..]).any(is_pe) || starts(b"\x7fELF").any(is_elf)
}
