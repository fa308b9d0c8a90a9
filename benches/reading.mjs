// Reading programs with the built-in rules, up to the list of what they can do, in the command and in the page.
//
//   scripts/bench reading PROGRAM...
//
// Give a mixed set for the rate, or one large program for its memory and progress. It needs GNU time.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { command, drop, launch, measure, openPage } from "./page.mjs";

const programs = process.argv.slice(2);
if (programs.length === 0) throw new Error("Give some programs.");
const megabytes = programs.reduce((sum, path) => sum + statSync(path).size, 0) / 1e6;

/**
 * @param {string} where
 * @param {{seconds: number, cpu: number, bytes: number, steps?: number}} run
 */
function report(where, { seconds, cpu, bytes, steps }) {
  const cells = [`${seconds.toFixed(1)} s`, `${cpu.toFixed(1)} s`, (megabytes / cpu).toFixed(1)];
  console.log(`| ${where} | ${cells.join(" | ")} | ${Math.round(bytes / 1e6)} MB | ${steps ?? ""} |`);
}

console.log(`${programs.length} files, ${megabytes.toFixed(0)} MB\n`);
console.log(
  "| Where | Time | CPU time | MB a CPU second | Peak memory | Steps of the bar |\n|---|---|---|---|---|---|",
);

const { status, stderr, error } = spawnSync("time", ["-f", "%e %U %S %M", command, "identify", ...programs], {
  encoding: "utf8",
  stdio: ["ignore", "ignore", "pipe"],
});
assert.equal(status, 0, `the command failed: ${error ?? stderr.slice(-500)}`);
const [seconds, user, system, kilobytes] = stderr.trim().split(/\s/).slice(-4).map(Number);
report("Command", { seconds, cpu: user + system, bytes: 1024 * kilobytes });

const browser = await launch();
const [page, session] = [await openPage(browser, "#tasks"), await browser.newBrowserCDPSession()];
/** The CPU seconds of all the browser's processes so far. */
async function browserTime() {
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  return processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
}
const shown = await page.evaluateHandle(() => {
  const values = new Set();
  setInterval(() => {
    const bar = document.querySelector("progress");
    if (bar?.value && bar.nextElementSibling?.textContent?.startsWith("Reading")) values.add(bar.value);
  }, 200);
  return values;
});
const before = await browserTime();
const run = await measure(page, () => drop(page, programs));
const [cpu, steps] = [(await browserTime()) - before, await shown.evaluate((values) => values.size)];
report("Page", { seconds: run.seconds, cpu, bytes: run.allBytes, steps });
await browser.close();
