//! Saves a picture as SVG, or as PNG by way of a canvas.

use gloo::file::{Blob, ObjectUrl};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, HtmlImageElement};

use crate::{browser::download, session::Session};

/// Pixels for each unit of the figure, where the browser's canvas allows it.
const SHARPNESS: f64 = 2.5;
const LONGEST_SIDE: f64 = 16_000.0;
const MOST_PIXELS: f64 = 50e6;

/// Offers a picture as a file.
pub fn save_picture(session: &Session, stem: &str, svg: String, as_png: bool) {
    if !as_png {
        return download(&format!("{stem}.svg"), "image/svg+xml", svg.as_bytes());
    }
    let (session, name) = (session.clone(), format!("{stem}.png"));
    wasm_bindgen_futures::spawn_local(async move {
        match png(&svg).await {
            Ok(bytes) => download(&name, "image/png", &bytes),
            Err(_) => session.fail("The browser could not draw this picture as PNG. Save it as SVG."),
        }
    });
}

/// The figure in its light colours.
async fn png(svg: &str) -> Result<Vec<u8>, JsValue> {
    let address = ObjectUrl::from(Blob::new_with_options(svg, Some("image/svg+xml")));
    let image = HtmlImageElement::new()?;
    image.set_src(&address);
    JsFuture::from(image.decode()).await?;

    let (width, height) = (f64::from(image.natural_width()), f64::from(image.natural_height()));
    let scale = SHARPNESS.min(LONGEST_SIDE / width.max(height)).min((MOST_PIXELS / (width * height)).sqrt());
    let canvas: HtmlCanvasElement = gloo::utils::document().create_element("canvas")?.unchecked_into();
    canvas.set_width((width * scale) as u32);
    canvas.set_height((height * scale) as u32);
    let context: CanvasRenderingContext2d = canvas.get_context("2d")?.ok_or("no canvas")?.unchecked_into();
    context.draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, width * scale, height * scale)?;

    let encoded = Promise::new(&mut |resolve, reject| {
        if let Err(error) = canvas.to_blob(&resolve) {
            drop(reject.call1(&JsValue::NULL, &error));
        }
    });
    let blob: web_sys::Blob = JsFuture::from(encoded).await?.dyn_into()?;
    Ok(Uint8Array::new(&JsFuture::from(blob.array_buffer()).await?).to_vec())
}
