// Starts the one-file page, whose built files are inlined as gzipped base 64. `scripts/build` joins the scripts
// of this folder, in place of their imports.
import { installHost } from "./host.js";

/**
 * @param {string} name
 * @returns {Promise<ArrayBuffer>}
 */
function inlined(name) {
  const binary = atob(document.getElementById(name)?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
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
