// Starts the one-file page, whose built files are inlined as gzipped base 85. `scripts/build` puts host.js before
// this, in place of the import.
import { installHost } from "./host.js";

/**
 * @param {string} name
 * @returns {Promise<ArrayBuffer>}
 */
function inlined(name) {
  const text = document.getElementById(name)?.textContent ?? "";
  const words = new DataView(new ArrayBuffer(4 * Math.ceil(text.length / 5)));
  for (let start = 0; start < text.length; start += 5) {
    let value = 0;
    for (let at = start; at < start + 5; at++) {
      const code = at < text.length ? text.charCodeAt(at) : 119;
      value = value * 85 + (code === 126 ? 25 : code - 35);
    }
    words.setUint32((start / 5) * 4, value);
  }
  const bytes = new Uint8Array(words.buffer, 0, Math.floor((text.length * 4) / 5));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

try {
  const [glue, wasm] = await Promise.all([inlined("app.js"), inlined("app_bg.wasm")]);
  const app = await import(URL.createObjectURL(new Blob([glue], { type: "text/javascript" })));
  installHost(inlined);
  await app.default({ module_or_path: wasm });
} catch (error) {
  const alert = document.createElement("p");
  alert.setAttribute("role", "alert");
  alert.textContent = `Stemma could not start: ${error}. It needs a current browser with WebAssembly turned on.`;
  document.body.append(alert);
}
