// What the page needs from the browser before, or more simply than, Rust can ask for it.
import { sealing } from "./seal.js";

/** The workers of a first drop: one reads, one changes the analysis, one leads the run and two help it. */
const SPARE_WORKERS = 5;

/**
 * Gives the app its host functions.
 * @param {(name: string) => Promise<ArrayBuffer>} load Gets a built file by name.
 */
export function installHost(load) {
  // The glue defines `wasm_bindgen`. Its first message is the compiled module, and the rest are for Rust.
  // A trap is sent as a message, since an error event could overtake the message that names the file being read.
  const bootstrap = `
    addEventListener("unhandledrejection", (event) => { throw event.reason; });
    addEventListener("error", (event) => { event.preventDefault(); postMessage([{ Crashed: event.message }]); });
    addEventListener("message", (event) => wasm_bindgen.initSync({ module: event.data }), { once: true });`;

  const starter = (async () => {
    const [glue, wasm] = await Promise.all([load("worker.js"), load("worker_bg.wasm")]);
    const module = await WebAssembly.compile(wasm);
    // A page opened from disk may start workers only from blobs, and only classic ones.
    const url = URL.createObjectURL(new Blob([glue, bootstrap], { type: "text/javascript" }));
    return withSpares(() => {
      const worker = new Worker(url);
      worker.postMessage(module);
      return worker;
    });
  })();

  const canRead = canWorkersRead();
  const host = { startWorker: () => starter, canWorkersRead: () => canRead, droppedFiles, wasReloaded, ...sealing };
  Object.assign(globalThis, { stemmaHost: host });
}

/**
 * Starts the first workers ahead, so that a drop does not wait for each in turn.
 * @param {() => Worker} start
 * @returns {() => Worker}
 */
function withSpares(start) {
  const spares = new Set(Array.from({ length: SPARE_WORKERS }, start));
  for (const spare of spares) {
    // One that speaks before it is taken has failed to start, and the app must hear that from another.
    spare.onmessage = spare.onerror = () => spares.delete(spare) && spare.terminate();
  }
  return () => {
    const [worker = start()] = spares;
    spares.delete(worker);
    worker.onmessage = worker.onerror = null;
    return worker;
  };
}

/**
 * Whether a worker may read a blob, which in WebKit it may not if the page was opened from disk.
 * @returns {Promise<boolean>}
 */
function canWorkersRead() {
  const trial = `new Blob(["a"]).arrayBuffer().then(() => true, () => false).then((answer) => postMessage(answer));`;
  const worker = new Worker(URL.createObjectURL(new Blob([trial], { type: "text/javascript" })));
  return new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve(false);
  }).finally(() => worker.terminate());
}

/** @typedef {[string, File | null]} Listed A path and its file, or null if the browser would not open it. */

/**
 * Lists a drop's files, with their paths, through any folders.
 * @param {DataTransfer} transfer
 * @returns {Promise<Listed[]>}
 */
async function droppedFiles(transfer) {
  // The items are gone after the first `await`, so every walk starts before it.
  const walks = [...transfer.items].map(async (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (file && !entry?.isDirectory) return [/** @type {Listed} */ ([file.name, file])];
    return entry ? filesUnder(entry) : [];
  });
  return (await Promise.all(walks)).flat();
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Listed[]>}
 */
async function filesUnder(entry) {
  const path = entry.fullPath.slice(1);
  /** @type {Listed[][]} */
  const found = [];
  try {
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) =>
        /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
      );
      return [[path, file]];
    }
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    for (;;) {
      // Chromium gives a hundred entries at a time.
      /** @type {FileSystemEntry[]} */
      const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (batch.length === 0) return found.flat();
      found.push(...(await Promise.all(batch.map(filesUnder))));
    }
  } catch {
    return [...found.flat(), [path, null]];
  }
}

/** @returns {boolean} */
function wasReloaded() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return navigation?.type === "reload";
}
