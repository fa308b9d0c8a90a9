//! Valid files around an input, so that no stub, padding or checksum keeps it from its parser. `seeds.py` cuts the
//! fixtures down to such inputs.

const STUB_BYTES: usize = 1024;
const SECTOR_BYTES: usize = 2048;

/// A file with these bytes at these offsets, and zeros between.
fn laid_out(parts: &[(usize, &[u8])]) -> Vec<u8> {
    let mut file = vec![0; parts.iter().map(|(at, bytes)| at + bytes.len()).max().unwrap_or(0)];
    parts.iter().for_each(|&(at, bytes)| file[at..][..bytes.len()].copy_from_slice(bytes));
    file
}

fn words(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect()
}

fn crc32(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

/// Takes the next part of an input, which follows its length in two bytes.
fn part<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u16::from_le_bytes(input.split_off(..2)?.try_into().ok()?);
    input.split_off(..input.len().min(length.into()))
}

/// A PE file with one section, which is its second half, and then the input.
pub fn overlay(section: &[u8], input: &[u8]) -> Vec<u8> {
    let place = words(&[STUB_BYTES / 2; 4]);
    laid_out(&[
        (0, b"MZ"),
        (0x3c, b"\x40\0\0\0PE\0\0\x4c\x01\x01"),
        (0x58, section),
        (0x60, &place),
        (STUB_BYTES, input),
    ])
}

pub fn nsis(input: &[u8]) -> Vec<u8> {
    overlay(b".ndata", &[b"\0\0\0\0\xef\xbe\xad\xdeNullsoftInst", input].concat())
}

pub fn nsis_stream(stream: &[u8]) -> Vec<u8> {
    nsis(&[&words(&[1, usize::MAX]), stream].concat())
}

/// The input has three parts: all before the lists, the script, and the files' locations. The rest is the chunks.
pub fn inno(mut input: &[u8]) -> Vec<u8> {
    const PIECE_BYTES: usize = 4096;
    let mut lists = part(&mut input).unwrap_or_default().to_vec();
    for _ in 0..2 {
        let pieces = part(&mut input).unwrap_or_default().chunks(PIECE_BYTES);
        let stored: Vec<_> = pieces.flat_map(|piece| [&crc32(piece), piece].concat()).collect();
        lists.extend([&words(&[0, stored.len()]), &[0][..], &stored].concat());
    }
    let offsets = words(&[1, 0, 0, 0, 0, STUB_BYTES, STUB_BYTES + lists.len()]);
    let table = [&b"rDlPtS\xcd\xe6\xd7\x7b\x0b\x2a"[..], &offsets].concat();
    let stub = overlay(b".text", &[]);
    laid_out(&[
        (0, &stub),
        (STUB_BYTES / 2, &[&table, &crc32(&table)[..]].concat()),
        (STUB_BYTES, &[&lists, input].concat()),
    ])
}

/// A cabinet of one file. The first byte picks the window. Each part is a block's unpacked size, and then its data.
pub fn lzx(input: &[u8]) -> Vec<u8> {
    const FILES: usize = 44;
    const BLOCKS: usize = 64;
    let (window, mut input) = input.split_first().unwrap_or((&0, &[]));
    let (mut count, mut blocks) = (0u8, Vec::new());
    while count < u8::MAX
        && let Some([low, high, data @ ..]) = part(&mut input)
    {
        blocks.extend([&[0; 4][..], &(data.len() as u16).to_le_bytes(), &[*low, *high], data].concat());
        count += 1;
    }
    let folder = [BLOCKS as u8, 0, 0, 0, count, 0, 3, 15 + window % 7];
    laid_out(&[(0, b"MSCF"), (16, &[FILES as u8]), (26, &[1, 0, 1]), (36, &folder), (FILES, &[1]), (BLOCKS, &blocks)])
}

pub fn iso9660(input: &[u8]) -> Vec<u8> {
    laid_out(&[(16 * SECTOR_BYTES, input), (16 * SECTOR_BYTES + 1, b"CD001")])
}

/// The input's first two sectors are the volume's descriptors, and the rest starts with the anchor.
pub fn udf(input: &[u8]) -> Vec<u8> {
    let (descriptors, rest) = input.split_at(input.len().min(2 * SECTOR_BYTES));
    laid_out(&[(16 * SECTOR_BYTES, b"\0NSR02"), (32 * SECTOR_BYTES, descriptors), (256 * SECTOR_BYTES, rest)])
}

/// A RAR with the right checksum in each header.
pub fn rar(input: &[u8]) -> Vec<u8> {
    let mut file = laid_out(&[(0, input), (0, b"Rar!\x1a\x07")]);
    let (mut start, sum_bytes, lengths): (_, _, fn(&[u8]) -> _) =
        if input.get(6) == Some(&0) { (7, 2, rar4_lengths) } else { (8, 4, rar5_lengths) };
    while let Some((sum, block)) = file.get_mut(start..).and_then(|rest| rest.split_at_mut_checked(sum_bytes))
        && let Some((header_bytes, data_bytes)) = lengths(block)
        && let Some(header) = block.get(..header_bytes)
    {
        sum.copy_from_slice(&crc32(header)[..sum_bytes]);
        start += sum_bytes + header_bytes + data_bytes;
    }
    file
}

/// The lengths of a block's header, after its checksum, and of its data.
fn rar4_lengths(block: &[u8]) -> Option<(usize, usize)> {
    const HAS_DATA: usize = 0x8000;
    let half = |at: usize| Some(usize::from(u16::from_le_bytes(*block.get(at..)?.first_chunk()?)));
    Some((half(3)?.checked_sub(2)?, if half(1)? & HAS_DATA == 0 { 0 } else { half(5)? | half(7)? << 16 }))
}

fn rar5_lengths(block: &[u8]) -> Option<(usize, usize)> {
    const HAS_EXTRA: usize = 1;
    const HAS_DATA: usize = 2;
    // Seven bits to a byte, and the highest says that more follow.
    let mut digits = block.split_inclusive(|&byte| byte < 0x80).take_while(|digits| digits.len() <= 8).peekable();
    let size_bytes = digits.peek()?.len();
    let mut numbers = digits.map(|digits| digits.iter().rfold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f)));
    let (size, flags) = (numbers.next()?, numbers.nth(1)?);
    Some((size_bytes + size, if flags & HAS_DATA == 0 { 0 } else { numbers.nth(flags & HAS_EXTRA)? }))
}
