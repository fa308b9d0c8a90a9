// Starts the one-file page, whose built files are inlined as gzipped base 64. `scripts/build` puts host.js before
// this, in place of the import.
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
