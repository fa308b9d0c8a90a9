// Exports follow the page: its view, its choice, and what is being typed.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { alerts, assertAccessible, choose, drop, file, idle, pageTest, press, root } from "./support.mjs";

const record = (id, family, number) => {
  const attributes = Array.from({ length: 60 }, (_, n) => `string:the ${family} family has text ${n + 6 * number}`);
  return JSON.stringify({ id, attributes, first_seen: `2024-0${number + 1}-01` });
};
const line = (family) => [0, 1, 2].map((number) => record(`${family}${number}`, family, number)).join("\n");
const row = (page, name) => page.getByRole("table", { name: "History" }).getByRole("row").filter({ hasText: name });

async function downloaded(page, click) {
  const [offer] = await Promise.all([page.waitForEvent("download"), click()]);
  return { name: offer.suggestedFilename(), text: readFileSync(await offer.path(), "utf8") };
}

async function exported(page, format, prepare = async () => {}) {
  await press(page, "Other exports");
  await choose(page, "Format", format);
  await prepare();
  return downloaded(page, () => press(page, "Download"));
}

pageTest("an export follows the view and the choice, and outlasts a choice that has gone", async (page) => {
  const original = readFileSync(join(root, "tests/fixtures/programs/native/mingw.exe"), "latin1");
  // Each has its own number in `xor eax, 21`. With another string alone, they would be copies.
  const edited = (text) =>
    original.replace("Heavy rain until dusk", text).replace("\x83\xf0\x15", `\x83\xf0${text[0]}`);
  const program = (name, text) => file(name, Buffer.from(edited(text), "latin1"));
  await drop(page, [
    program("first.exe", "Heavy rain until dusk"),
    program("second.exe", "Dense fog before dawn"),
    file("kite.jsonl", line("kite")),
    file("dates.csv", "sample,date\nfirst.exe,2024-01-01\nsecond.exe,2024-02-01\n"),
  ]);
  await row(page, "second.exe").click();
  await press(page, "Name and notes");
  await page.getByLabel("Name", { exact: true }).fill("Fog");
  assert.match((await exported(page, "STIX 2.1")).text, /"name": "Fog"/);
  assert.match((await exported(page, "YARA rule")).name, /^Family-\d-from-Fog-[0-9a-f]{8}\.yar$/);

  const family = await exported(page, "YARA rule", async () => {
    await assertAccessible(page);
    await choose(page, "For", "All of Family 2");
  });
  assert.match(family.name, /^Family-2-[0-9a-f]{8}\.yar$/);

  await page.getByLabel("Without the prior").check();
  await idle(page);
  assert.match((await exported(page, "DOT")).text, /label="Lineage without the prior\..*label="Fog"/s);

  page.on("dialog", (dialog) => dialog.accept());
  await press(page, "New");
  await drop(page, [program("third.exe", "Light snow after dark"), program("fourth.exe", "Clear sky around noon")]);
  assert.match((await exported(page, "YARA rule")).text, /^rule stemma_Family_1_/);
  assert.deepEqual(await alerts(page), []);
});
