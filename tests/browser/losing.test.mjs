// Ways to lose work: text that is not entered, a request that follows another, and Undo out of sight.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { flows, inputs } from "./flows.mjs";
import { withOtherPort } from "./patching.mjs";
import {
  alerts,
  asksBeforeLeaving,
  autosaved,
  download,
  drop,
  file,
  holdJob,
  idle,
  pageTest,
  press,
  root,
  scratch,
  showFirstScreen,
  showView,
  turnAutosaveOn,
  type,
} from "./support.mjs";

async function saveByKey(page) {
  const [saved] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Control+s")]);
  await idle(page);
  return readFileSync(await saved.path(), "utf8");
}

async function nameForm(page) {
  await page.getByRole("table", { name: "History" }).getByRole("row").last().click();
  await press(page, "Name and notes");
}

pageTest("what is typed counts before it is entered, for Save, the warning and autosave", async (page) => {
  await flows.lineage(page);
  await nameForm(page);
  await download(page, "Save analysis");
  assert.ok(!(await asksBeforeLeaving(page)));
  await page.getByLabel("Name", { exact: true }).pressSequentially("Heron");
  assert.ok(await asksBeforeLeaving(page));
  assert.match(await saveByKey(page), /"name":"Heron"/);
  assert.ok(!(await asksBeforeLeaving(page)));

  await turnAutosaveOn(page);
  await autosaved(page);
  const tags = page.getByLabel("Tags, with commas between");
  await tags.pressSequentially("wader, ");
  await page.getByRole("button", { name: "Autosave: due" }).waitFor();
  await autosaved(page);
  await page.keyboard.type("grey");
  await autosaved(page);
  assert.equal(await tags.inputValue(), "wader, grey");
  await page.reload();
  await page.getByRole("table", { name: "History" }).waitFor();
  assert.match(await saveByKey(page), /"tags":\["wader","grey"\]/);
});

pageTest("half a date raises no alert, and is not taken for saved", async (page) => {
  await flows.lineage(page);
  await press(page, "Samples and dates");
  await download(page, "Save analysis");
  const date = page.getByLabel(/^Date of/).first();
  await date.fill("2019-0x");
  assert.deepEqual([await alerts(page), await asksBeforeLeaving(page)], [[], true]);
  await date.fill("2019-07-08");
  assert.match(await saveByKey(page), /"edited_dates":\{[^}]*2019-07-08/);
});

pageTest("work that follows an Undo has a record of its own", async (page) => {
  await turnAutosaveOn(page);
  await drop(page, inputs("garden.csv"));
  await autosaved(page);
  await press(page, "Undo");
  await drop(page, [file("other.csv", `a,b\n${"x,y\ny,x\n".repeat(10)}`)]);
  await autosaved(page);
  await press(page, "New");
  await press(page, "Undo");
  await autosaved(page);
  await press(page, "New");
  await showFirstScreen(page);
  const kept = await page.getByRole("listitem").filter({ hasText: "Restore" }).allInnerTexts();
  assert.deepEqual(
    kept.map((text) => text.match(/\w+\.csv/)[0]),
    ["other.csv", "garden.csv"],
  );
});

pageTest("every request for a file gives one", async (page) => {
  await flows.discover(page);
  const names = [];
  page.on("download", (offered) => names.push(offered.suggestedFilename().replace(/^.*\./, "")));
  const ask = async (label) => {
    await page.getByRole("button", { name: "Other exports" }).click();
    await page.getByRole("combobox", { name: "Format" }).selectOption({ label });
    await page.getByRole("button", { name: "Download" }).click();
  };
  const release = await holdJob(page, "export", () => ask("HTML report"));
  await ask("CSV");
  await ask("DOT");
  // Longer than an outdated job is left to run.
  await page.waitForTimeout(1000);
  await release();
  await page.waitForEvent("download", () => names.includes("dot"));
  assert.deepEqual(names, ["html", "csv", "dot"]);
});

pageTest("Undo and Redo say what they change in another view", async (page) => {
  await drop(page, inputs("garden.csv"));
  await drop(page, inputs("versions.jsonl"));
  await drop(page, inputs("dates.csv"));
  await showView(page, "Discovery");
  await press(page, "Undo");
  await page.getByText("Undo took back a change to the dates in Lineage.").waitFor();
  await press(page, "Redo");
  await page.getByText("Redo restored a change to the dates in Lineage.").waitFor();
  await showView(page, "Lineage");
  await press(page, "Undo");
  assert.equal(await page.getByText("a change to the dates").count(), 0);
});

pageTest("a listing says that a file is the wrong one, and asks for an archive's password", async (page) => {
  const program = readFileSync(join(root, "tests/fixtures/programs/native/mingw.exe"));
  const moved = withOtherPort(program);
  const dates = file("dates.csv", "sample,date\nfirst.exe,2024-01-01\nsecond.exe,2024-02-01");
  await drop(page, [file("first.exe", program), file("second.exe", moved), dates]);
  const saved = await download(page, "Save analysis");
  await page.reload();
  await drop(page, [file("saved.json", saved)]);
  await page.getByRole("row").filter({ hasText: "second.exe" }).click();
  await press(page, "Instructions");
  const lend = (files) => page.getByRole("dialog").locator("input[type=file]").setInputFiles(files);
  await lend([file("first.exe", "something else")]);
  await page.getByRole("alert").getByText("does not hold the files above").waitFor();

  writeFileSync(join(scratch, "a"), program);
  writeFileSync(join(scratch, "b"), moved);
  execFileSync("7z", ["a", "-pheron", "locked.zip", "a", "b"], { cwd: scratch });
  await lend([join(scratch, "locked.zip")]);
  await type(page, "Password of the archive", "egret");
  await page.getByRole("alert").getByText("does not open the archive").waitFor();
  await type(page, "Password of the archive", "heron");
  await page.getByText("in more than addresses").waitFor();
});
