import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  alerts,
  assertAccessible,
  browser,
  corpus,
  download,
  drop,
  file,
  idle,
  needsCorpus,
  openPage,
  pageTest,
  press,
  scratch,
  shown,
  showView,
  stemma,
} from "./support.mjs";

/** A version with the first `size` of a row of strings, and any other attributes. */
const version = (id, size, ...more) =>
  JSON.stringify({ id, attributes: [...Array.from({ length: size }, (_, n) => `string:text ${n}`), ...more] });
const ids = ["v0", "v1", "v2", "v3", "v4", "v5"];
const family = [
  file(
    "family.jsonl",
    ids.map((id, n) => version(id, 60 + 8 * n, ...(n > 2 ? ["mutex:<b>evil</b>"] : ["mutex:a"]))).join("\n"),
  ),
  file("dates.csv", ["sample,date", ...ids.map((id, n) => `${id},201${n}-01-01`)].join("\n")),
];
const chain = ["v0>v1", "v1>v2", "v2>v3", "v3>v4", "v4>v5"];
const likely = ({ edges }) =>
  edges
    .filter((edge) => edge.probability >= 0.5)
    .map((edge) => `${edge.from}>${edge.to}`)
    .sort();
const row = (page, name) => page.getByRole("row").filter({ has: page.getByLabel(`Date of ${name}`) });

async function chooseEdge(page, parent, child) {
  await press(page, "Samples and dates");
  await row(page, child).getByRole("button", { name: parent, exact: true }).click();
  await press(page, "Graph");
  await page.getByRole("table", { name: "Changes" }).waitFor();
}

pageTest("the demo shows a real family, its evidence and its known history", async (page) => {
  await press(page, "Try a real family");
  assert.equal((await shown(page)).comparison.f1, 28 / 29);
  await assertAccessible(page);
  await chooseEdge(page, "3.12.0", "3.12.7");
  await page.getByRole("table", { name: "Changes" }).getByText(/^0x/).first().waitFor();
  await assertAccessible(page);
  await page.getByLabel("Without the prior", { exact: true }).check();
  await page.getByText(/without the prior, and [\d.]+ with it/).waitFor();
  await page.getByLabel("Time axis").check();
  for (const tab of ["Samples and dates", "Files", "Beliefs", "Known history"]) {
    await press(page, tab);
    await assertAccessible(page);
  }
  await page.getByRole("rowheader", { name: "Without the prior" }).waitFor();
  await press(page, "Graph");
  assert.ok(await page.getByLabel("Time axis").isChecked());
});

pageTest("a forged date is shown as suspect, and a rejected edge goes", async (page) => {
  await drop(page, [...family, file("cut.exe", "MZ\0\0")]);
  await press(page, "Files");
  await page.getByRole("row").filter({ hasText: "cut.exe" }).getByText("refused").waitFor();

  await press(page, "Samples and dates");
  await page.getByLabel("Date of v4").fill("1 March 1999");
  await page.keyboard.press("Enter");
  await row(page, "v4").getByText("suspect date").waitFor();
  await idle(page);
  assert.deepEqual(likely(await shown(page)), chain);
  await page.getByLabel("Only suspect dates (1)").check();
  assert.equal(await page.getByLabel(/^Date of/).count(), 1);
  await page.getByLabel("Only suspect dates (1)").uncheck();
  await page.getByLabel("Date of v1").fill("03/04/2011");
  await page.keyboard.press("Enter");
  assert.match((await alerts(page)).join(), /is ambiguous, as it could be 2011-03-04 or 2011-04-03/);

  await chooseEdge(page, "v2", "v3");
  await press(page, "Behaviours (2)");
  await page.getByText("mutex:<b>evil</b>").waitFor();
  await press(page, "Reject");
  assert.ok(!likely(await shown(page)).some((edge) => ["v2>v3", "v3>v2"].includes(edge)));
  await press(page, "Take back");
  assert.deepEqual(likely(await shown(page)), chain);
});

pageTest("a new sample attaches to a saved lineage, and tasks show where they appear", async (page) => {
  await drop(page, family);
  const other = await openPage(browser);
  await drop(other, [file("saved.json", await download(page, "Save analysis"))]);
  await drop(other, [file("new.jsonl", version("fresh", 110, "mutex:<b>evil</b>"))]);
  assert.match(await other.getByText("The new sample").innerText(), /fresh descends from v5/);
  await other.context().close();

  const members = (family, mutex) =>
    [1, 2, 3, 4].map((n) => JSON.stringify({ id: family + n, family, attributes: [mutex, `api:call${n}`] }));
  await drop(page, [
    file("library.jsonl", [...members("quiet", "mutex:a"), ...members("loud", "mutex:<b>evil</b>")].join("\n")),
    file("tasks.csv", "family,task\nquiet,beacon\nloud,beacon\nloud,wipe"),
  ]);
  await showView(page, "Lineage");
  await press(page, "Show tasks from the library");
  await chooseEdge(page, "v2", "v3");
  await page.getByText("Tasks that appear here: wipe").waitFor();
});

pageTest(
  "real binaries give the command's lineage, and the paper's model finds their edges",
  needsCorpus,
  async (page) => {
    const folder = mkdtempSync(join(scratch, "protobuf-"));
    execFileSync("tar", ["-xf", corpus("lineage/protobuf-win64/samples.tar.xz"), "-C", folder]);
    const dates = corpus("lineage/protobuf-win64/dates.csv");
    const binaries = readdirSync(join(folder, "samples")).map((name) => join(folder, "samples", name));
    await drop(page, [...binaries, dates]);
    assert.deepEqual(
      (await shown(page)).edges,
      JSON.parse(stemma("lineage", folder, "--dates", dates, "--json")).edges,
    );

    await drop(page, [file("truth.csv", readFileSync(corpus("lineage/protobuf-win64/truth.csv")))]);
    await page.getByLabel("Model").selectOption({ label: "paper" });
    await press(page, "Run");
    const { model, comparison, edges } = await shown(page);
    assert.equal(model, "paper");
    assert.ok(comparison.recall > 0.9 && edges.some((edge) => edge.error > 0));
  },
);
