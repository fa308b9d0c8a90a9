//! What the page takes from the browser and gives to it: files, the time and the theme.

pub mod theme;

use gloo::{
    timers::callback::Timeout,
    utils::{document, window},
};
use jiff::Timestamp;
use js_sys::{Array, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, File, HtmlAnchorElement, HtmlInputElement, Storage};

#[wasm_bindgen(js_namespace = stemmaHost)]
extern "C" {
    #[wasm_bindgen(js_name = droppedFiles)]
    fn dropped_entries(transfer: &DataTransfer) -> Promise;
    #[wasm_bindgen(js_name = wasReloaded)]
    pub fn was_reloaded() -> bool;
}

/// A file that the user gave, not yet read.
#[derive(Clone, Debug, PartialEq)]
pub struct GivenFile {
    pub path: String,
    pub file: File,
}

/// What a drop holds, folders opened.
#[derive(Default)]
pub struct Listed {
    pub files: Vec<GivenFile>,
    /// The paths of the files and folders that the browser would not open.
    pub unreadable: Vec<String>,
    /// The order of day, month and year, once the user has stated it for these files.
    pub date_order: Option<stemma::import::timestamp::Order>,
    /// Their processor, once the user has said that they are raw code.
    pub processor: Option<stemma::sample::platform::Architecture>,
}

/// Lists a drop. It must be called during the drop event, and may be awaited later.
pub fn dropped_files(transfer: &DataTransfer) -> impl Future<Output = Listed> + use<> {
    let entries = JsFuture::from(dropped_entries(transfer));
    async move {
        let pairs: Array = entries.await.expect("what cannot be read is listed too").unchecked_into();
        let mut dropped = Listed::default();
        for pair in pairs.iter().map(JsCast::unchecked_into::<Array>) {
            let path = pair.get(0).as_string().unwrap_or_default();
            match pair.get(1).dyn_into() {
                Ok(file) => dropped.files.push(GivenFile { path, file }),
                Err(_) => dropped.unreadable.push(path),
            }
        }
        dropped
    }
}

/// Takes the files from an input, leaving it ready for the same ones again.
pub fn chosen_files(input: &HtmlInputElement) -> Vec<GivenFile> {
    let given = |file: File| {
        let in_folder = Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        GivenFile { path: in_folder.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file }
    };
    let list = input.files();
    let files = (0..).map_while(|index| list.as_ref()?.get(index)).map(given).collect();
    input.set_value("");
    files
}

/// The storage that all tabs share, unless the browser denies it.
pub fn local_storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

/// The present.
pub fn now() -> Timestamp {
    Timestamp::from_millisecond(js_sys::Date::now() as i64).expect("the clock is within range")
}

/// Offers bytes as a file to save.
pub fn download(name: &str, mime: &str, bytes: &[u8]) {
    download_blob(name, gloo::file::Blob::new_with_options(bytes, Some(mime)));
}

/// The same for bytes that the browser holds already.
pub fn download_blob(name: &str, blob: gloo::file::Blob) {
    const LIFETIME_MS: u32 = 60_000;
    let url = gloo::file::ObjectUrl::from(blob);
    let link: HtmlAnchorElement = document().create_element("a").expect("`a` is a valid tag").unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    // The browser reads the URL some time after the click.
    Timeout::new(LIFETIME_MS, move || drop(url)).forget();
}

/// Does some work, and if that took long, lets the browser draw and take input before anything more is done.
pub async fn then_pause<T>(work: impl FnOnce() -> T) -> T {
    const LONG_MS: f64 = 8.0;
    let start = js_sys::Date::now();
    let outcome = work();
    if js_sys::Date::now() - start > LONG_MS {
        let (wake, pause) = futures_channel::oneshot::channel();
        let _timer = Timeout::new(0, move || _ = wake.send(()));
        pause.await.ok();
    }
    outcome
}
