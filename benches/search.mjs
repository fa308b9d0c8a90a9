// One sample in many saved cases, in the command and in the page.
//
//   scripts/bench search SAMPLE CASE...
import { execFileSync } from "node:child_process";
import { command, drop, launch, measure, openPage } from "./page.mjs";

const [sample, ...cases] = process.argv.slice(2);
if (sample === undefined || cases.length === 0) throw new Error("Give a sample, and then saved cases.");

const started = performance.now();
execFileSync(command, ["search", sample, "--in", ...cases], { stdio: "ignore" });
console.log("| Step | Time | Peak memory | Stall |\n|---|---|---|---|");
console.log(
  `| The command, with the reading of the cases | ${((performance.now() - started) / 1000).toFixed(1)} s | | |`,
);

const browser = await launch();
const page = await openPage(browser, "#search");
for (const [step, files] of Object.entries({ "Open the cases": cases, "Read the sample, and search": [sample] })) {
  const { seconds, stall, allBytes } = await measure(page, async () => {
    await drop(page, files);
    if (files !== cases) await page.getByRole("table", { name: /^Matches of/ }).waitFor();
  });
  console.log(`| ${step} | ${seconds.toFixed(1)} s | ${Math.round(allBytes / 1e6)} MB | ${stall} ms |`);
}
await browser.close();
