//! A dropped file as a stream, read a slice at a time.

use std::io::{self, Read};

use js_sys::Uint8Array;
use web_sys::{File, FileReaderSync};

pub struct Stream {
    file: File,
    position: f64,
}

impl Stream {
    pub fn new(file: File) -> Self {
        Self { file, position: 0.0 }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let end = self.file.size().min(self.position + buffer.len() as f64);
        if end == self.position {
            return Ok(0);
        }
        let slice = self.file.slice_with_f64_and_f64(self.position, end);
        let bytes = slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice));
        let gone = |_| io::Error::other("the browser cannot read this; it may have been moved or changed");
        let bytes = Uint8Array::new(&bytes.map_err(gone)?.into());
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        self.position = end;
        // Opening a large analysis takes minutes, which the page must not take for a hang.
        crate::tell(&stemma::registry::Event::Alive, None);
        Ok(count)
    }
}
