// Large cases in the page, from the drop to a saved file and back: a family of binaries at two sizes, whose smaller
// run is the peer of the larger, and a library at its limit.
//
//   scripts/bench cases [FOLDER...] [library[=SIZE]]
//
// A folder holds `samples/` and `dates.csv`. Its last sample is kept back, and added after reopening.
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attributes, below, FAMILIES } from "./library.mjs";
import { drop, launch, measure, openPage, press } from "./page.mjs";

/** @typedef {import("playwright-core").Page} Page */

const scratch = mkdtempSync(join(tmpdir(), "stemma-bench-"));
const browser = await launch();
const saved = join(scratch, "saved.json");

/**
 * Measures the steps of one case, and gives their time in all.
 * @param {string} name
 * @param {string[][]} drops
 * @param {string} added
 */
async function run(name, drops, added) {
  let total = 0;
  /**
   * @param {Page} page
   * @param {string} step
   * @param {() => Promise<unknown>} action
   */
  async function time(page, step, action) {
    const { seconds, stall, allBytes } = await measure(page, action);
    const alerts = await page.getByRole("alert").allInnerTexts();
    if (alerts.length > 0) throw new Error(`${name}, ${step}: ${alerts.join()}`);
    total += seconds;
    console.log(`| ${name} | ${step} | ${seconds.toFixed(1)} s | ${Math.round(allBytes / 1e6)} MB | ${stall} ms |`);
  }
  const first = await openPage(browser);
  for (const [index, files] of drops.entries()) await time(first, `drop ${index + 1}`, () => drop(first, files));
  await time(first, "save", async () => {
    const [file] = await Promise.all([first.waitForEvent("download", { timeout: 0 }), press(first, "Save analysis")]);
    await file.saveAs(saved);
  });
  await first.context().close();
  const second = await openPage(browser);
  await time(second, "reopen", () => drop(second, [saved]));
  await time(second, "add one", () => drop(second, [added]));
  await second.context().close();
  console.log(
    `| ${name} | in all | ${total.toFixed(1)} s | a file of ${(statSync(saved).size / 1e6).toFixed(1)} MB | |`,
  );
  return total;
}

/**
 * @param {string} name
 * @param {string[]} lines
 */
function written(name, lines) {
  writeFileSync(join(scratch, name), lines.join("\n"));
  return join(scratch, name);
}

/** @param {number} size */
function library(size) {
  // Each file stays under the limit on one file.
  const perFile = 50_000;
  const files = Array.from({ length: Math.ceil(size / perFile) }, (_, part) => {
    const ids = Array.from({ length: Math.min(perFile, size - part * perFile) }, (_, row) => part * perFile + row);
    const line = (/** @type {number} */ id) =>
      JSON.stringify({ id: `s${id}`, family: `f${id % FAMILIES}`, attributes: attributes(id % FAMILIES) });
    return written(`library${part}.jsonl`, ids.map(line));
  });
  const tasks = Array.from({ length: FAMILIES * 10 }, (_, row) => `f${row % FAMILIES},t${below(60)}`);
  const question = (/** @type {string} */ name) => written(name, [JSON.stringify({ attributes: attributes(0) })]);
  const drops = [[...files, written("tasks.csv", ["family,task", ...tasks])], [question("first.jsonl")]];
  return run(`Library of ${size}`, drops, question("second.jsonl"));
}

console.log("| Case | Step | Time | Peak memory | Stall |\n|---|---|---|---|---|");
const totals = [];
for (const argument of process.argv.slice(2)) {
  if (/^library(=|$)/.test(argument)) {
    await library(Number(argument.split("=")[1] ?? 200_000));
  } else {
    const names = readdirSync(join(argument, "samples")).sort();
    const samples = names.map((name) => join(argument, "samples", name));
    const added = samples.pop() ?? "";
    totals.push(await run(`${samples.length} binaries`, [[...samples, join(argument, "dates.csv")]], added));
  }
}
for (const [index, total] of totals.entries()) {
  if (index > 0)
    console.log(
      `Folder ${index + 1} took ${(total / (totals[index - 1] ?? 0)).toFixed(1)} times as long as the one before.`,
    );
}
await browser.close();
rmSync(scratch, { recursive: true });
