use std::{fs, process::Command};

use sha2::{Digest, Sha256};
use stemma_evidence::Wrapping;
use stemma_layers::{Member, Opened};

use crate::support::fixture;

fn is_left_out(name: &str, bytes: &[u8]) -> bool {
    let opened = Opened { members: vec![Member::new(name, Ok(bytes))], ..Opened::new(Wrapping::Nsis) };
    opened.without_runtimes().members.is_empty()
}

#[test]
fn gccs_libraries_are_left_out_and_a_namesake_is_not() {
    for name in ["libgcc_s_seh-1.dll", "libstdc++-6.dll", "libwinpthread-1.dll"] {
        let path = Command::new("x86_64-w64-mingw32-gcc").arg(format!("-print-file-name={name}")).output().unwrap();
        let bytes = fs::read(String::from_utf8(path.stdout).unwrap().trim()).unwrap();
        assert!(is_left_out(&format!("bin/{name}"), &bytes), "{name}");
        assert!(!is_left_out("other.dll", &bytes));
        assert!(!is_left_out(name, &fixture("../programs/upx/pe64.dll")));
    }
}

#[test]
fn microsofts_runtime_needs_a_signature_of_its_own_bytes() {
    let unsigned = fixture("../programs/upx/pe64.dll");
    let headers = u32::from_le_bytes(unsigned[0x3c..0x40].try_into().unwrap()) as usize;
    let (checksum, entry) = (headers + 88, headers + 168);
    let digest =
        Sha256::digest([&unsigned[..checksum], &unsigned[checksum + 4..entry], &unsigned[entry + 8..]].concat());
    let signed_by = |name: &[u8]| {
        let mut file = [&unsigned, name, &digest].concat();
        file[entry..entry + 8].copy_from_slice(&[unsigned.len() as u32, 64].map(u32::to_le_bytes).concat());
        file
    };
    let mut signed = signed_by(b"Microsoft Corporation");
    assert!(is_left_out("VCRUNTIME140.dll", &signed));
    assert!(!is_left_out("vcruntime140.dll", &unsigned) && !is_left_out("vcruntime140.dll", &signed_by(b"Another")));
    signed[0x500] ^= 1;
    assert!(!is_left_out("vcruntime140.dll", &signed));
}
