//! Shell scripts with a file after their last line, as makeself writes them.

use std::sync::LazyLock;

use memchr::memmem;
use regex_lite::Regex;
use stemma_evidence::{Wrapping, platform::Language};
use stemma_programs::encoded::{self, Content, Reading};

use super::{
    loader,
    payload::{self, Payload},
};
use crate::{Error, Member, Opened, Room};

/// How many bytes hold makeself's mark.
const MARK_WITHIN: usize = 200;
/// How many bytes are searched for the end of a script. makeself's includes a licence.
const LONGEST_SCRIPT: usize = 1 << 20;

/// The magics of makeself's other compressions.
const UNREAD: [(&[u8], &str); 5] = [
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x04\x22\x4d\x18", "LZ4"),
    (b"\x89LZO", "LZO"),
    (b"\x1f\x9d", "the format of compress"),
    (b"BZ3v", "bzip3"),
];

pub(super) fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    if !bytes.starts_with(b"#!") {
        return None;
    }
    let is_marked = memmem::find(&bytes[..bytes.len().min(MARK_WITHIN)], b"generated using Makeself").is_some();
    is_marked.then(|| makeself(bytes, room)).flatten().or_else(|| other(bytes, room))
}

/// The offsets of the lines after the first.
fn line_starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'\n', &bytes[..bytes.len().min(LONGEST_SCRIPT)]).map(|end| end + 1)
}

fn other(bytes: &[u8], room: &mut Room) -> Option<Opened<'static>> {
    let is_binary = |rest: &[u8]| rest.iter().take(MARK_WITHIN).any(|&byte| byte == 0);
    let is_file = |rest: &[u8]| !matches!(Content::of(rest), Content::Unknown | Content::Data) && is_binary(rest);
    let start = line_starts(bytes).find(|&start| is_file(&bytes[start..]))?;
    let payload = payload::of_bytes(Reading { bytes: bytes[start..].to_vec(), hiding: Vec::new() }, room)?;
    let stub = loader::stub(bytes, std::slice::from_ref(&(start..bytes.len())))?;
    Some(Opened { stub, members: vec![payload.named("appended".to_owned())], ..Opened::new(Wrapping::Loader) })
}

fn makeself<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    // Before version 2.4.2 the count of lines stands where it is used.
    static LINES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^(?:skip="|offset=`head -n )(\d+)"#).expect("it is fixed"));
    let opening = &bytes[..bytes.len().min(LONGEST_SCRIPT)];
    let header = String::from_utf8_lossy(&opening[..memchr::memchr(0, opening).unwrap_or(opening.len())]);
    let setting =
        |name: &str| header.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix("=\"")?.strip_suffix('"'));
    let lines: usize = LINES.captures(&header)?[1].parse().ok()?;
    let sizes = setting("filesizes")?.split_whitespace().map(str::parse).collect::<Result<Vec<usize>, _>>().ok()?;

    let mut opened = Opened::new(Wrapping::Makeself);
    let mut rest = line_starts(bytes).nth(lines.checked_sub(1)?).map_or(&[][..], |start| &bytes[start..]);
    let is_encrypted =
        setting("decrypt_cmd").is_some_and(|command| !command.is_empty() && !command.starts_with("base64"));
    // `--append` adds an archive to those that are there.
    for (index, size) in sizes.into_iter().enumerate() {
        if let Err(error) = room.count_file() {
            opened.unread = Some(error);
            break;
        }
        let packed;
        (packed, rest) = rest.split_at(size.min(rest.len()));
        let name = if index == 0 { "archive.tar".to_owned() } else { format!("archive-{}.tar", index + 1) };
        opened.members.push(if is_encrypted {
            Member::new(name, Err::<Vec<u8>, _>(Error::Encrypted))
        } else {
            archive(name, packed, room)
        });
    }
    let first_script = setting("preextract").and_then(|script| decoded(script.as_bytes(), room));
    opened.members.extend(first_script.map(|script| script.named("script before unpacking".to_owned())));
    // What it runs is mostly a file of the archive, but can be any command.
    if let (Some(command), Some(arguments)) = (setting("script"), setting("scriptargs"))
        && !command.starts_with("./")
        && !arguments.is_empty()
    {
        opened.members.push(Member::script("startup command", Language::Shell, format!("{command} {arguments}\n")));
    }
    Some(opened)
}

fn archive<'a>(name: String, packed: &'a [u8], room: &mut Room) -> Member<'a> {
    let refuse = |error| Member::new(&name, Err::<Vec<u8>, _>(error));
    match Content::of(packed) {
        Content::Archive => Member::new(name, Ok(packed)),
        Content::Compressed(compression) => Member::new(name, room.unpack(payload::decoder(compression, packed))),
        _ if packed.is_empty() => refuse(Error::damaged("the archive is missing")),
        _ if let Some((_, format)) = UNREAD.iter().find(|(magic, _)| packed.starts_with(magic)) => {
            refuse(Error::Unsupported((*format).to_owned()))
        }
        _ => match decoded(packed, room) {
            Some(payload) => payload.named(name),
            // Before version 2.4, only the data shows that GnuPG or OpenSSL was used.
            None => refuse(Error::Encrypted),
        },
    }
}

/// The program in a text that is one blob.
fn decoded(text: &[u8], room: &mut Room) -> Option<Payload> {
    payload::of_blob(encoded::blobs(text).first()?, room)
}
