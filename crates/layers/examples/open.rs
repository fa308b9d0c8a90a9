//! Lists what each file carries, one layer deep: `cargo run -p stemma-layers --example open FILE...`

use std::{env, fs, io};

use stemma_evidence::Hiding;
use stemma_layers::Room;

fn main() -> io::Result<()> {
    for path in env::args().skip(1) {
        let bytes = fs::read(&path)?;
        let Some(opened) = stemma_layers::open(&bytes, &mut Room::default()) else { continue };
        println!("{path}: {}, with {} files of a runtime", opened.wrapping.name(), opened.runtime.len());
        for member in &opened.members {
            match &member.content {
                Ok(bytes) => println!("  {}: {} bytes {}", member.name, bytes.len(), Hiding::words(&member.hiding)),
                Err(error) => println!("  {}: {error}", member.name),
            }
        }
        opened.unread.iter().for_each(|error| println!("  the rest: {error}"));
    }
    Ok(())
}
