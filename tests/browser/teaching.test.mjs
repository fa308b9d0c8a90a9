// Teaching the library in Tasks: its dialogs, its lists and the user's rules.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assertAccessible, drop, file, idle, pageTest, press, root } from "./support.mjs";

const demo = (name) => join(root, "demos/library", name);
const table = (page, name) => page.getByRole("table", { name, exact: true });
const status = (page) => page.locator(".notices").getByRole("status").innerText();

pageTest("what is typed in a dialog is kept, and a sample keeps its own tasks", async (page) => {
  await drop(page, ["samples.jsonl", "tasks.csv", "invoice-viewer.json"].map(demo));
  await press(page, "Correct…");
  await page.getByLabel("This sample has tasks of its own").check();
  await page.getByLabel("Find or add a task").fill("my own task");
  await press(page, "Add to the library");
  const message = await status(page);
  assert.match(message, /^invoice-viewer.json is now in the library as Magpie, with \d+ tasks of its own/);
  await drop(page, [demo("invoice-viewer.json")]);
  await press(page, "Confirm as Magpie");
  assert.equal(await status(page), message);

  await press(page, "Library");
  await page.getByLabel("Find a sample or a family").fill("my own");
  await idle(page);
  assert.equal(await table(page, "Known samples").locator("tbody tr").count(), 1);

  // A search that ends in a tick is no task, and closing the dialog discards its changes.
  await press(page, "Edit tasks of Owl");
  await page.getByLabel("Find or add a task").fill("inhibit");
  await page.getByLabel("T1490 Inhibit System Recovery").check();
  await press(page, "Keep these tasks");
  await press(page, "Edit tasks of Owl");
  await page.getByLabel("Find or add a task").fill("discarded");
  await press(page, "Close");
  await press(page, "Edit tasks of Owl");
  await page.getByLabel("Find or add a task").fill("Screen capture");
  const [saved] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Control+s")]);
  const owl = JSON.parse(readFileSync(await saved.path())).analysis.identify.tasks.families.Owl;
  assert.deepEqual(
    owl.filter((task) => /^T1|inhibit|discarded/.test(task)),
    ["T1113", "T1490"],
  );
  await page.getByLabel("Find a family or a task").fill("system recovery");
  assert.match(await table(page, "Families of the library").locator("tbody").innerText(), /^Owl.*T1490 Inhibit/s);
});

pageTest("files named by hash take a line each, and a double click acts once", async (page) => {
  const report = readFileSync(demo("invoice-viewer.json"), "utf8");
  const hash = (number) => createHash("sha256").update(`${number}`).digest("hex");
  await drop(page, ["samples.jsonl", "tasks.csv"].map(demo));
  await drop(
    page,
    Array.from({ length: 9 }, (_, number) => file(`${hash(number)}.json`, report + " ".repeat(number))),
  );
  const rows = table(page, "New samples").locator("tbody tr");
  assert.ok((await rows.first().boundingBox()).height < 45);
  await page.setViewportSize({ width: 1366, height: 600 });
  await press(page, `${hash(2).slice(0, 12)}.json`);
  assert.ok((await page.getByRole("heading", { name: hash(2) }).boundingBox()).y < 350);
  await page.getByRole("button", { name: "Confirm as Magpie" }).dblclick({ delay: 100 });
  await idle(page);
  await page.getByText("New samples: 8").waitFor();
  await page.getByRole("button", { name: "Show", exact: true }).dblclick();
  await table(page, "Attributes").waitFor();
});

pageTest("files of rules are listed, replaced by their edits, and removed one at a time", async (page) => {
  const rule = (name) =>
    `rule:\n  meta: {name: ${name}, scopes: {static: function, dynamic: call}}\n  features:\n    - api: printf\n`;
  const rules = (name, ...names) => file(name, names.map(rule).join("---\n"));
  const matches = () => page.locator(".behaviours summary", { hasText: "your rule" }).locator(".rule").allInnerTexts();
  await drop(page, [join(root, "tests/fixtures/programs/native/x86.elf")]);
  await drop(page, [rules("two.yml", "first", "second"), rules("other.yml", "third")]);
  await drop(page, [rules("two.yml", "first")]);
  assert.deepEqual(await matches(), ["first", "third"]);
  await assertAccessible(page);
  await page.getByRole("button", { name: "Remove: two.yml" }).dblclick({ delay: 100 });
  await idle(page);
  assert.deepEqual(await matches(), ["third"]);
});
