// Drives the built page in headless Chromium, for benchmarks and tests.
import { accessSync, constants, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {string[] | {name: string, mimeType: string, buffer: Buffer}[]} Files */

export const root = fileURLToPath(new URL("..", import.meta.url));
export const command = process.env.STEMMA_COMMAND ?? join(root, "target/release/stemma");
export const pageUrl = pathToFileURL(process.env.STEMMA_PAGE ?? join(root, "dist/stemma.html")).href;

/**
 * The first of these programs that is on PATH.
 * @param {...string} names
 * @returns {string | undefined}
 */
export function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** The Chromium named by CHROMIUM, or the one on PATH. */
export function chromiumPath() {
  return process.env.CHROMIUM ?? onPath("chromium", "chromium-browser", "google-chrome");
}

/** Starts that Chromium, or else Playwright's own. */
export function launch() {
  return chromium.launch({ executablePath: chromiumPath(), args: ["--disable-quic"] });
}

/**
 * Opens the page from disk in a new profile.
 * @param {import("playwright-core").Browser} browser
 * @param {string} fragment Such as "#lessons".
 * @param {import("playwright-core").BrowserContextOptions} options
 * @returns {Promise<Page>}
 */
export async function openPage(browser, fragment = "", options = {}) {
  const context = await browser.newContext({ viewport: { width: 1366, height: 850 }, ...options });
  const page = await context.newPage();
  await page.goto(pageUrl + fragment);
  await idle(page);
  return page;
}

/**
 * Waits until no work is going on.
 * @param {Page} page
 */
export async function idle(page) {
  await page.locator('main[aria-busy="false"]').waitFor({ state: "attached", timeout: 900_000 });
}

/**
 * Gives the page files, and does not wait.
 * @param {Page} page
 * @param {Files} files
 */
export function give(page, files) {
  return page.locator("input[type=file]").first().setInputFiles(files);
}

/**
 * Gives the page files, and waits until it has read them and done any run that it starts by itself.
 * @param {Page} page
 * @param {Files} files
 */
export async function drop(page, files) {
  await give(page, files);
  await idle(page);
}

/**
 * Presses a button, and waits for the work it starts.
 * @param {Page} page
 * @param {string} name
 */
export async function press(page, name) {
  await page.getByRole("button", { name, exact: true }).first().click();
  await idle(page);
}

/**
 * Presses a button, and gives the file that it offers.
 * @param {Page} page
 * @param {string} name
 * @returns {Promise<Buffer>}
 */
export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download", { timeout: 300_000 }), press(page, name)]);
  return readFileSync(await file.path());
}

/**
 * Measures an action by the page's own clock: the seconds for which it is busy, the longest stall of its main thread
 * in milliseconds (0 if under 50), and the most wasm memory that its workers have held together since it opened,
 * without the main thread's and with it.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 * @returns {Promise<{seconds: number, stall: number, bytes: number, allBytes: number}>}
 */
export async function measure(page, action) {
  const probe = await page.evaluateHandle(() => {
    const main = /** @type {HTMLElement} */ (document.querySelector("main"));
    const seen = { busy: 0, since: 0, stall: 0 };
    new MutationObserver(() => {
      if (seen.since) seen.busy += performance.now() - seen.since;
      seen.since = main.ariaBusy === "true" ? performance.now() : 0;
    }).observe(main, { attributeFilter: ["aria-busy"] });
    new PerformanceObserver((tasks) => {
      seen.stall = Math.max(seen.stall, ...tasks.getEntries().map((task) => task.duration));
    }).observe({ type: "longtask" });
    return seen;
  });
  await action();
  await idle(page);
  return probe.evaluate((seen) => ({
    seconds: seen.busy / 1000,
    stall: seen.stall,
    bytes: Number(document.body.dataset.peakWorkerBytes ?? 0),
    allBytes: Number(document.body.dataset.peakWasmBytes ?? 0),
  }));
}
