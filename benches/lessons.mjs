// Runs the experiment of lesson 4 in the page, and prints its time and its counts of true and false positives.
//
//   scripts/bench lessons [--score k2|bdeu|bic] [--network FILE] [--trials N] [--orders-only]
import { parseArgs } from "node:util";
import { drop, launch, measure, openPage, press } from "./page.mjs";

const { values } = parseArgs({
  options: {
    score: { type: "string", default: "k2" },
    network: { type: "string" },
    trials: { type: "string", default: "5" },
    "orders-only": { type: "boolean", default: false },
  },
});
const browser = await launch();
const page = await openPage(browser, "#lessons");

/** @param {number} share */
async function show(share) {
  const link = `#lessons/4?step=4&share=${share}&score=${values.score}&network=${values.network ? "own" : "asia"}`;
  await page.evaluate((link) => location.assign(link), link);
  await page.waitForURL(/seed=/);
}

if (values.network) {
  await drop(page, [values.network]);
  await show(100);
  await page.getByLabel("Trials").fill(values.trials);
  await page.getByLabel("Over DAGs too").setChecked(!values["orders-only"]);
  await page.getByLabel("Trials").blur();
  console.log(await page.getByText("These settings make").innerText());
}
const { seconds, stall } = await measure(page, async () => {
  if (values.network) return press(page, "Start the experiment");
  await show(100);
  await page.locator('main[aria-busy="true"]').waitFor({ state: "attached" });
});
console.log(`${seconds.toFixed(1)} s, longest stall ${stall} ms.`, await page.locator(".lessons > small").innerText());

for (const button of await page.getByRole("button", { name: "Table" }).all()) await button.click();
for (const share of values.network ? [100] : [100, 25]) {
  if (share !== 100) await show(share);
  for (const name of ["true-positives", "false-positives"]) {
    const rows = await page.locator(`[data-name=${name}] tbody tr`).allInnerTexts();
    /** @type {Record<string, Record<string, number>>} */
    const table = {};
    for (const [series, size, count] of rows.map((row) => row.split("\t"))) {
      const prior = series.split(":")[0];
      table[prior] = { ...table[prior], [size]: Number.parseFloat(count) };
    }
    console.log(name);
    console.table(table);
  }
}
await browser.close();
