// From the history to a finished case: differences, listings, names, rules and the report.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { patched, withOtherPort } from "./patching.mjs";
import {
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
  root,
} from "./support.mjs";

const original = readFileSync(join(root, "tests/fixtures/programs/native/mingw.exe"));
const moved = withOtherPort(original);
// `xor eax, 21`. With another string alone, the third would be a copy of the second.
const edited = patched(moved, [0x83, 0xf0, 0x15], [0x83, 0xf0, 0x16]);
const programs = [
  file("first.exe", original),
  file("second.exe", moved),
  file("third.exe", patched(edited, "Heavy rain until dusk", "<b>http://gate.test/x")),
  file("dates.csv", "sample,date\nfirst.exe,2024-01-01\nsecond.exe,2024-02-01\nthird.exe,2024-03-01"),
];
const rows = (page) => page.getByRole("table", { name: "History" }).getByRole("row");
const row = (page, text) => rows(page).filter({ hasText: text });
const small = { context: { viewport: { width: 1366, height: 768 } } };

pageTest("a changed port shows its instructions, and after reopening the page asks for the files", async (page) => {
  await drop(page, programs);
  await row(page, "constant: 8443 (0x20fb) → 4444 (0x115c) in announce").click();
  await press(page, "Instructions");
  await page.getByRole("dialog").getByText("0x115c").waitFor();
  await assertAccessible(page);
  await page.keyboard.press("Escape");
  assert.match(String(await download(page, "Ghidra symbols")), /^edited_announce\w* 0x[0-9a-f]+ f\n$/);

  const saved = await download(page, "Save analysis");
  const other = await openPage(browser);
  await drop(other, [file("saved.json", saved)]);
  await row(other, "second.exe").click();
  await press(other, "Instructions");
  const dialog = other.getByRole("dialog");
  await dialog.locator("input[type=file]").setInputFiles([file("renamed", original)]);
  await dialog.getByText("first.exe").waitFor({ state: "detached" });
  await dialog.locator("input[type=file]").setInputFiles([programs[2], programs[1]]);
  await dialog.getByText("0x115c").waitFor();
  await other.keyboard.press("Escape");
  assert.deepEqual(await download(other, "Save analysis"), saved);
  await other.context().close();
});

pageTest("any two versions are compared, and a string is followed through the history", async (page) => {
  await drop(page, programs);
  await row(page, "third.exe").click();
  await page.getByLabel("Compare with").selectOption({ label: "first.exe" });
  await page.getByRole("table", { name: "Changes" }).getByText("4444").waitFor();
  await page.getByLabel("Find a name").fill("HEAVY rain");
  await page.keyboard.press("Enter");
  await row(page, "third.exe").getByText("disappears").waitFor();
  await assertAccessible(page);
  await press(page, "Files");
  assert.equal(await page.getByLabel("Find by name or hash").inputValue(), "HEAVY rain");
});

pageTest("names and notes stay with their version, and reach the rule and the report", async (page) => {
  await drop(page, programs);
  await row(page, "third.exe").click();
  await press(page, "Name and notes");
  await page.getByLabel("Note", { exact: true }).fill("Seen at the customer's gateway.");
  await page.getByLabel("Name", { exact: true }).fill("<i>Gate</i>");
  // The box reports only as another version is chosen.
  await row(page, "second.exe").click();
  await row(page, "<i>Gate</i>").filter({ hasText: "2024-03-01" }).click();
  assert.equal(await page.getByLabel("Note", { exact: true }).inputValue(), "Seen at the customer's gateway.");
  await assertAccessible(page);
  await press(page, "Signature");
  const rule = String(await download(page, "YARA rule"));
  assert.ok(rule.includes('"<b>http://gate.test/x"') && !rule.includes("customer"));

  await page.getByRole("navigation").getByText("Network").click();
  await page.getByRole("button", { name: /Asia/ }).first().click();
  await page.getByRole("navigation").getByText("Lineage").click();
  await idle(page);
  await press(page, "Other exports");
  await page.getByLabel("Add Network").check();
  await page.getByLabel("Include my notes").check();
  const report = await page.context().newPage();
  await report.setContent(String(await download(page, "Download")));
  const text = await report.locator("main").innerText();
  for (const part of ["runs in one line to <i>Gate</i>", "customer's gateway", "Method", "Bayesian network"]) {
    assert.ok(text.includes(part), part);
  }
  assert.ok(!text.includes("gate.test"));
});

pageTest("a long history folds, and draws only what is in view", small, async (page) => {
  const version = (number) => {
    const attributes = Array.from({ length: 60 }, (_, n) => `string:text ${n + 3 * number}`);
    return JSON.stringify({ id: `v${number}`, attributes, first_seen: new Date(Date.UTC(2020, 0, 1 + 7 * number)) });
  };
  await drop(page, [file("line.jsonl", Array.from({ length: 100 }, (_, n) => version(n)).join("\n"))]);
  assert.ok((await rows(page).count()) < 60);
  await page.getByLabel("Find a name").fill("v87");
  await page.keyboard.press("Enter");
  await row(page, "v87").getByText("6 strings").waitFor();
  assert.ok((await row(page, "v87").boundingBox()).y < 768);
  await page.getByLabel("Fold long runs").check();
  await page.getByRole("button", { name: "Show 86 versions in a line, from v1 to v86" }).click();
  await row(page, "v2").first().waitFor();
});

pageTest("libssl shows twenty rows at once, and its graph opens whole", { ...small, ...needsCorpus }, async (page) => {
  await drop(page, [corpus("lineage/libssl/samples.tar.xz"), corpus("lineage/libssl/dates.csv")]);
  const boxes = await Promise.all((await rows(page).all()).slice(1).map((it) => it.boundingBox()));
  assert.ok(boxes.filter(({ y, height }) => y + height <= 768).length >= 20);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await rows(page).nth(3).click();
  await press(page, "Instructions");
  await page
    .getByRole("dialog")
    .getByText(/lines? differs? in more/)
    .waitFor();
  await page.keyboard.press("Escape");
  await press(page, "Graph");
  const nodes = await Promise.all((await page.locator('[data-part^="node"]').all()).map((it) => it.boundingBox()));
  assert.equal(nodes.filter(({ y, height }) => y > 0 && y + height <= 768).length, 51);
});
