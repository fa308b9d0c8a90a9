// Starts the one-file page, whose built files are inlined as gzipped base 85. `scripts/build` joins the scripts
// of this folder, in place of their imports.
import { installHost } from "./host.js";

/** The digits of RFC 1924, in order. */
const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const VALUES = Uint8Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(String.fromCharCode(code)));

/**
 * Five digits are four bytes. A last group that is short stands as if the highest digit filled it.
 * @param {string} text
 */
function fromBase85(text) {
  const digits = new TextEncoder().encode(`${text}~~~~`);
  const words = new DataView(new ArrayBuffer(4 * Math.ceil(text.length / 5)));
  for (let word = 0, at = 0; word < words.byteLength; word += 4) {
    let value = 0;
    for (const end = at + 5; at < end; at++) value = 85 * value + (VALUES[digits[at] ?? 0] ?? 0);
    words.setUint32(word, value);
  }
  return new Uint8Array(words.buffer, 0, Math.floor((4 * text.length) / 5));
}

/**
 * @param {string} name
 * @returns {Promise<ArrayBuffer>}
 */
function inlined(name) {
  const bytes = fromBase85(document.getElementById(name)?.textContent ?? "");
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

try {
  // Of all that the page needs, browsers gained this last, and without it the page would have no colours.
  if (!CSS.supports("color", "color-mix(in srgb, red, blue)")) throw new Error("this browser is too old");
  const [glue, wasm] = await Promise.all([inlined("app.js"), inlined("app_bg.wasm")]);
  const app = await import(URL.createObjectURL(new Blob([glue], { type: "text/javascript" })));
  installHost(inlined);
  await app.default({ module_or_path: wasm });
} catch (error) {
  const alert = document.createElement("p");
  alert.setAttribute("role", "alert");
  const needs = "It needs Chrome or Edge 111, Firefox 115 or Safari 16.4, or later, with WebAssembly turned on.";
  alert.textContent = `Stemma could not start: ${error instanceof Error ? error.message : error}. ${needs}`;
  document.body.append(alert);
}
