//! A dropped file as a stream, read a slice at a time.

use std::io::{self, Read};

use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{File, FileReaderSync};

enum Source {
    Handle(File),
    /// What the page has read, where a worker may not. Each slice is let go once it is used.
    Slices(Array),
}

pub struct Stream {
    source: Source,
    size: u64,
    position: u64,
}

impl Stream {
    /// From a file, or from an array of its size and its slices.
    pub fn new(attachment: JsValue) -> Self {
        let (size, source) = match attachment.dyn_into::<Array>() {
            Ok(parts) => (parts.shift().as_f64().unwrap_or_default(), Source::Slices(parts)),
            Err(file) => (file.unchecked_ref::<File>().size(), Source::Handle(file.unchecked_into())),
        };
        Self { source, size: size as u64, position: 0 }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Up to `most` of the next bytes.
    fn next_bytes(&self, most: u32) -> Option<Uint8Array> {
        match &self.source {
            Source::Handle(file) => {
                let end = self.position + u64::from(most);
                let slice = file.slice_with_f64_and_f64(self.position as f64, end as f64).ok()?;
                Some(Uint8Array::new(&FileReaderSync::new().ok()?.read_as_array_buffer(&slice).ok()?.into()))
            }
            Source::Slices(slices) => {
                let first = Some(slices.shift()).filter(|first| !first.is_undefined())?;
                let first = first.dyn_into().unwrap_or_else(|buffer| Uint8Array::new(&buffer));
                if first.length() > most {
                    slices.unshift(&first.subarray(most, first.length()));
                }
                Some(first.subarray(0, most))
            }
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position == self.size || buffer.is_empty() {
            return Ok(0);
        }
        let gone = || io::Error::other("the browser cannot read this; it may have been moved or changed");
        let bytes = self.next_bytes(buffer.len() as u32).ok_or_else(gone)?;
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        self.position += count as u64;
        // Opening a large analysis takes minutes, which the page must not take for a hang.
        crate::tell(&stemma::registry::Event::Alive, None);
        Ok(count)
    }
}
