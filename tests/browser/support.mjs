// What every browser test needs, beside the driver that the benchmarks share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { command, download, idle, launch, openPage, press } from "../../benches/page.mjs";

export * from "../../benches/page.mjs";
export * from "./corpus.mjs";

export let browser;
export const scratch = mkdtempSync(join(tmpdir(), "stemma-"));
before(async () => {
  browser = await launch();
});
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** A test with a fresh page, which fails on any uncaught error, breach of the security policy or request to a network. */
export function pageTest(name, ...rest) {
  const body = rest.pop();
  const { fragment, context, ...options } = rest[0] ?? {};
  test(name, options, async () => {
    const page = await openPage(browser, fragment, context);
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.context().on("request", (request) => /^(file|blob|data):/.test(request.url()) || problems.push(request.url()));
    try {
      await body(page);
      assert.deepEqual(problems, []);
    } catch (error) {
      error.message += [...problems, ...(await alerts(page).catch(() => []))]
        .map((line) => `\n  page: ${line}`)
        .join("");
      throw error;
    } finally {
      await page.context().close();
    }
  });
}

/** A file to drop. */
export const file = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });

export const alerts = (page) => page.getByRole("alert").allInnerTexts();

export const showView = (page, view) => page.getByRole("navigation").getByText(view).click();

export const showFirstScreen = (page) => page.getByRole("link", { name: "Stemma" }).click();

/** Presses Run, and does not wait. */
export const run = (page) => page.getByRole("button", { name: "Run", exact: true }).click();

/** Does `start`, keeps the job of this name from its worker, and gives the function that lets it through. */
export async function holdJob(page, name, start) {
  await page.evaluate((name) => {
    const post = Worker.prototype.postMessage;
    globalThis.release = null;
    Worker.prototype.postMessage = function (message, transfer) {
      if (message[0]?.Job?.name !== name) return post.call(this, message, transfer);
      Worker.prototype.postMessage = post;
      globalThis.release = () => post.call(this, message, transfer);
    };
  }, name);
  await start(page);
  await page.waitForFunction(() => globalThis.release !== null);
  return () => page.evaluate(() => globalThis.release());
}

/** Runs the command, and gives its standard output. */
export const stemma = (...words) =>
  execFileSync(command, words, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });

/** The page's result, as `stemma show --json` reads it from a saved analysis. */
export async function shown(page, ...options) {
  const path = join(scratch, "shown.json");
  writeFileSync(path, await download(page, "Save analysis"));
  return JSON.parse(stemma("show", path, "--json", ...options));
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run());
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`),
    [],
  );
}

export async function choose(page, label, option) {
  await page.getByRole("combobox", { name: label, exact: true }).selectOption({ label: option });
  await idle(page);
}

export async function type(page, label, text) {
  const field = page.getByLabel(label, { exact: true });
  await field.fill(text);
  await field.press("Enter");
  await idle(page);
}

export const asksBeforeLeaving = (page) =>
  page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));

export async function turnAutosaveOn(page) {
  await press(page, "Autosave: off");
  await press(page, "Turn autosave on");
}

export const autosaved = (page) => page.getByRole("button", { name: "Autosave: on" }).waitFor();
