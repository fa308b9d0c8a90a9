// Reading a lineage: platforms, names, verdicts on edges, and answers that cannot come.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { patched, withOtherPort } from "./patching.mjs";
import {
  assertAccessible,
  choose,
  download,
  drop,
  file,
  holdJob,
  idle,
  pageTest,
  press,
  root,
  type,
} from "./support.mjs";

const program = (name) => readFileSync(join(root, "tests/fixtures/programs/native", name));
const reworded = (bytes) => patched(bytes, "Heavy rain until dusk", "Heavy snow until dawn");
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

// Two releases for two processors, named by their hashes. The second has another port.
const movz = (port) => new Uint8Array(Uint32Array.of(0x5280_0002 | (port << 5)).buffer);
const [x86, arm] = [program("x86.elf"), program("aarch64.elf")];
const builds = [x86, arm, withOtherPort(reworded(x86)), patched(reworded(arm), movz(8443), movz(4444))];
const dates = builds.map((bytes, index) => `${sha256(bytes)},2024-0${index < 2 ? 1 : 6}-01`);
const releases = [
  ...builds.map((bytes) => file(sha256(bytes), bytes)),
  file("dates.csv", ["sample,date", ...dates].join("\n")),
];
const history = (page) => page.getByRole("table", { name: "History" });
const latest = (page) => history(page).getByRole("row").last();

pageTest("each platform's changes are named, and a version keeps its name on every screen", async (page) => {
  await drop(page, releases);
  assert.match(await latest(page).textContent(), /Linux AArch64: 1 function.*Linux x86: 1 function/);
  await latest(page).click();
  await page.getByRole("group", { name: "Platform of the changes" }).getByText("Linux x86", { exact: true }).click();
  await page.getByText("Changed on Linux x86:").waitFor();
  const changes = page.getByRole("table", { name: "Changes" });
  const onX86 = await changes.innerText();
  await history(page).getByText("What changed on Linux x86").waitFor();
  await assertAccessible(page);
  await choose(page, "Platform", "Linux AArch64");
  await page.getByText("Changed on Linux AArch64:").waitFor();
  assert.notEqual(await changes.innerText(), onX86);

  await page.getByRole("button", { name: "Confirm", exact: true }).dblclick({ delay: 60 });
  await idle(page);
  await latest(page).getByText("parent confirmed").waitFor();
  await press(page, "Name and notes");
  await type(page, "Name", "Winter");
  await press(page, "Beliefs");
  await page.getByText(/^[0-9a-f]{12} → Winter is required$/).waitFor();
  await press(page, "Code");
  assert.match(await page.getByRole("combobox", { name: "Sample" }).inputValue(), /^Winter · Linux AArch64/);
  for (const tab of ["Samples and dates", "Files"]) {
    await press(page, tab);
    const rows = page.getByRole("table", { name: tab }).getByRole("row").filter({ hasText: "Winter" });
    assert.ok((await rows.first().boundingBox()).height < 50, tab);
  }

  await press(page, "Export for sharing");
  await drop(page, [file("shared.json", await download(page, "Download"))]);
  await press(page, "History");
  await history(page).getByText("In common with its parent").waitFor();
  assert.equal(await history(page).getByText("What changed").count(), 0);
});

pageTest("no view waits for an answer that cannot come, and a refused file is listed", async (page) => {
  await drop(page, releases);
  await latest(page).click();
  await idle(page);
  await holdJob(page, "distinguish", () => page.getByRole("button", { name: "Signature" }).click());
  await press(page, "Cancel");
  await press(page, "Try again");
  await page.getByText(/it makes a branch of 1 version/).waitFor();

  await choose(page, "Model", "paper");
  await press(page, "Files");
  await page.getByRole("button", { name: "Remove" }).first().dblclick({ delay: 60 });
  await page.getByText("Some samples have been removed").waitFor();
  assert.equal(await page.getByRole("button", { name: "Remove" }).count(), 3);
  await drop(page, [file("stub.exe", "MZ\0\0")]);
  await page.getByRole("row").filter({ hasText: "stub.exe" }).getByText("refused").waitFor();
  await press(page, "History");
  await type(page, "Find a name, hash, string, API or function", "snow");
  await page.getByText("Some samples have been removed").nth(1).waitFor();
});
