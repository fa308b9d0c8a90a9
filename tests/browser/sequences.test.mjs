// Second steps: an edit during a run, another drop, an undo.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { flows, inputs } from "./flows.mjs";
import {
  alerts,
  assertAccessible,
  download,
  drop,
  file,
  give,
  holdJob,
  idle,
  pageTest,
  press,
  root,
  run,
  showFirstScreen,
  shown,
  showView,
} from "./support.mjs";

const uses = (page) => page.getByRole("group", { name: "What the files were taken for" });
const forbidden = file("beliefs.csv", "kind,from,to,belief\nforbid,rain,wet,\n");

pageTest("a run goes on through a known graph and a refused priors file", async (page) => {
  await drop(page, inputs("garden.csv"));
  const release = await holdJob(page, "discover", run);
  await give(page, inputs("known.csv"));
  await uses(page).getByText("a known graph for Discovery").waitFor();
  await give(page, [file("priors.csv", "kind,from,to,belief\norder,rain,nothing,1\n")]);
  await page.getByRole("alert").waitFor();
  assert.equal(await page.locator("main").getAttribute("aria-busy"), "true");
  await release();
  await idle(page);
  assert.ok((await shown(page)).comparison.f1 > 0);
});

pageTest("a cancelled rerun leaves the finished result, marked wherever it goes", async (page) => {
  await flows.discover(page);
  const { edges } = await shown(page);
  await holdJob(page, "discover", () => give(page, [forbidden]));
  await page.getByText("a new result is on its way").waitFor();
  await press(page, "Cancel");
  await page.getByText("This result is outdated").waitFor();
  const result = await shown(page);
  assert.deepEqual([result.edges, result.cautions], [edges, ["outdated"]]);
  await showView(page, "Network");
  assert.ok(await page.getByRole("button", { name: "Fit the discovered graph" }).isDisabled());
});

pageTest("a slider is one step of undo, and the threshold is none", async (page) => {
  await drop(page, inputs("garden.csv"));
  const before = await shown(page);
  await drop(page, [forbidden]);
  const threshold = page.getByRole("slider", { name: "Threshold" });
  await threshold.fill("0.8");
  const slider = page.getByRole("slider", { name: /^About/ }).first();
  const start = await slider.inputValue();
  const { x, y, width, height } = await slider.boundingBox();
  await page.mouse.move(x + 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width - 2, y + height / 2, { steps: 12 });
  await page.mouse.up();
  await idle(page);
  assert.notEqual(await slider.inputValue(), start);
  await press(page, "Undo");
  assert.equal(await slider.inputValue(), start);
  await press(page, "Undo");
  assert.deepEqual((await shown(page)).edges, before.edges);
  assert.equal(await threshold.inputValue(), "0.8");
});

pageTest("what is typed or chosen in a lineage outlasts a rerun", async (page) => {
  await flows.lineage(page);
  await press(page, "Samples and dates");
  await page.getByLabel("Date of v3").fill("2020-01-01");
  const release = await holdJob(page, "infer", () => page.keyboard.press("Enter"));
  await page.getByLabel("Date of v2b").fill("2024-03");
  await release();
  await idle(page);
  assert.equal(await page.getByLabel("Date of v2b").inputValue(), "2024-03");

  await press(page, "Beliefs");
  const [first, second] = ["This sample", "That sample"].map((name) => page.getByRole("combobox", { name }));
  const chosen = (select) => select.evaluate((element) => element.selectedOptions[0].text);
  for (const order of [
    ["v3", "v1"],
    ["v1", "v3"],
  ]) {
    await first.selectOption({ label: order[0] });
    await second.selectOption({ label: order[1] });
    await press(page, "State it");
    assert.deepEqual([await chosen(first), await chosen(second)], order);
  }
  assert.deepEqual(await alerts(page), []);
  assert.match(await page.getByRole("table", { name: "Statements" }).locator("td.attribute").innerText(), /v1.*v3/);
});

pageTest("after a refused value, the box shows what is in force", async (page) => {
  await flows.lineage(page);
  await press(page, "Samples and dates");
  await drop(page, inputs("garden.bif"));
  for (const [view, label, refused] of [
    ["Network", "Rows", "5000000"],
    ["Lineage", "Date of v2b", "2023-02-30"],
  ]) {
    await showView(page, view);
    if (view === "Lineage") await press(page, "Samples and dates");
    const box = page.getByLabel(label, { exact: true });
    const before = await box.inputValue();
    await box.fill(refused);
    await box.press("Enter");
    await page.getByRole("alert").waitFor();
    assert.equal(await box.inputValue(), before);
    await press(page, "Dismiss");
  }
});

pageTest("a task typed and entered is kept", async (page) => {
  await drop(
    page,
    ["samples.jsonl", "tasks.csv"].map((name) => join(root, "demos/library", name)),
  );
  await press(page, "Library");
  await press(page, "Edit tasks of Magpie");
  // Both come before the page is drawn again, as they can when it is busy.
  await page.getByLabel("Find or add a task").evaluate((box) => {
    box.value = "wipesDisks";
    box.dispatchEvent(new InputEvent("input", { bubbles: true }));
    box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  });
  await press(page, "Keep these tasks");
  assert.match((await download(page, "Save analysis")).toString(), /wipesDisks/);
});

pageTest("a demo over the user's work says so, and one click brings the work back", async (page) => {
  await flows.discover(page);
  const before = await shown(page);
  await showFirstScreen(page);
  await press(page, "Try Asia");
  await press(page, "Undo this");
  assert.deepEqual(await shown(page), before);
  await press(page, "New");
  await press(page, "Undo this");
  assert.deepEqual(await shown(page), before);
});

pageTest("the page says what it took a file for, and one click changes that", async (page) => {
  await drop(page, inputs("versions.jsonl"));
  await uses(page).getByText("samples for Lineage").waitFor();
  await assertAccessible(page);
  await press(page, "new samples for Tasks");
  assert.equal(await page.getByRole("heading", { level: 1 }).innerText(), "Tasks");
  const { lineage, identify } = JSON.parse(await download(page, "Save analysis")).analysis;
  assert.deepEqual([lineage.samples.samples.length, identify.queries.samples.length], [0, 4]);
});

pageTest("a network given as the known graph is compared", async (page) => {
  await flows.discover(page);
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Compare with a known graph")]);
  await chooser.setFiles(inputs("garden.bif"));
  await page.getByText(/Against the known graph: \d true/).waitFor();
});

pageTest("too many binaries are refused before any is read, and the open work stays", async (page) => {
  await flows.lineage(page);
  const before = await shown(page);
  await drop(
    page,
    Array.from({ length: 5001 }, (_, index) => file(`${index}.so`, `\x7fELF\x02\x01\x01${String(index).padEnd(64)}`)),
  );
  assert.match((await alerts(page)).join(), /limit of 5000 samples/);
  assert.deepEqual(await shown(page), before);
});

pageTest("a version 1 result is marked until it is computed again", async (page) => {
  const saved = readFileSync(join(root, "tests/fixtures/saved/v1-lineage.json"));
  await drop(page, [file("case.json", saved)]);
  await page.getByText("earlier release").first().waitFor();
  await press(page, "Run");
  assert.equal(await page.getByText("earlier release").count(), 0);
});

pageTest("a large graph is arranged in a worker, and drawn", async (page) => {
  const strings = (from) => Array.from({ length: 40 }, (_, index) => `string:text ${from * 4 + index}`);
  const lines = Array.from({ length: 160 }, (_, n) => JSON.stringify({ id: `v${n}`, attributes: strings(n) }));
  await drop(page, [file("long.jsonl", lines.join("\n"))]);
  await press(page, "Run");
  await press(page, "Graph");
  await page.getByText("Arranging the graph.").waitFor({ state: "detached" });
  // It opens whole and too small for names, and comes near what is found.
  await page.getByLabel("Search the graph").fill("v77");
  await page.locator("svg text").getByText("v77", { exact: true }).waitFor();
});
