import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  alerts,
  assertAccessible,
  download,
  drop,
  file,
  idle,
  pageTest,
  press,
  root,
  shown,
  stemma,
} from "./support.mjs";

const program = join(root, "tests/fixtures/programs/native/x86.elf");
const rule = (name, feature) =>
  file(
    `${name}.yml`,
    `rule:\n  meta: {name: ${name}, scopes: {static: function, dynamic: call}}\n  features:\n    - ${feature}\n`,
  );
const entries = (page) =>
  page.locator(".behaviours summary", { hasText: "your rule" }).locator(".rule").allInnerTexts();

pageTest("the first screen's demo needs no library, and each behaviour opens to its evidence", async (page) => {
  await press(page, "Try a made-up report");
  await page.getByText("Its likeliest role is ransomware").waitFor();
  const titles = await page.locator("main h2").allInnerTexts();
  assert.match(
    titles.join("|"),
    /payroll-export.json\|\d+ behaviours\|Indicators\|\d+ ATT&CK techniques\|The report says\|All its attributes$/,
  );
  await page.getByLabel("Find a behaviour").fill("t1490");
  const impact = page.getByRole("region", { name: "Impact" });
  await impact.getByText("delete shadow copies").click();
  assert.match(
    await impact.locator("details[open]").innerText(),
    /did.*Inhibit System Recovery.*process 4388.*vssadmin/s,
  );
  assert.equal(await page.getByRole("region", { name: "Discovery" }).count(), 0);
  await assertAccessible(page);
});

pageTest(
  "the story leads, and the process tree and the background are a click away, after reopening too",
  async (page) => {
    const check = async () => {
      const stages = page.locator(".stages");
      assert.match(await stages.innerText(), /Dropped files.*tracker\.exe.*Contact.*203\.0\.113\.9.*Not seen.*damage/s);
      await page.getByText("Process tree: 2 processes").click();
      const tree = page.getByRole("list", { name: "Processes" });
      await tree.getByText("schedule a task").click();
      assert.match(
        await tree.innerText(),
        /parcel\.exe \(process 3100\).*Scheduled Task.*schtasks\.exe \(process 3200\)/s,
      );
      assert.equal(await page.getByText("news.example.org").isVisible(), false);
      await page.getByText("Set apart: 2 events").click();
      await page.getByText("looked up news.example.org").waitFor();
    };
    await drop(page, [join(root, "tests/fixtures/inputs/procmon.csv")]);
    await check();
    await assertAccessible(page);
    const saved = await download(page, "Save analysis");
    await page.reload();
    await idle(page);
    await drop(page, [file("saved.json", saved)]);
    await check();
    const idleRun = { behavior: { apistats: { 1: { NtClose: 1 } } }, network: { hosts: ["8.8.8.8"] } };
    await drop(page, [file("idle.json", JSON.stringify(idleRun))]);
    await page.getByText("It did nothing in this run").waitFor();
    assert.equal(await page.getByRole("heading", { name: "Indicators" }).count(), 0);
  },
);

pageTest("one program is answered on the first drop, as the command answers it", async (page) => {
  await drop(page, [program]);
  await page.getByText("Its code can read environment variables").first().waitFor();
  assert.deepEqual((await shown(page)).samples, JSON.parse(stemma("identify", program, "--json")).samples);
});

pageTest("rules that come later read the file again, through undo and removal", async (page) => {
  await drop(page, [program]);
  await drop(page, [rule("prints", "api: printf"), rule("com", "com/class: Thing"), rule("wrong", "apy: x")]);
  assert.match((await alerts(page)).join(), /wrong\.yml: line 4/);
  assert.deepEqual(await entries(page), ["prints"]);
  await page.getByText("Your rules: 1 skipped").click();
  await page.getByText("it needs the GUID of Thing").waitFor();
  await drop(page, [rule("reads", "api: getenv")]);
  assert.deepEqual(await entries(page), ["prints", "reads"]);
  await press(page, "Undo");
  assert.deepEqual(await entries(page), ["prints"]);
  await press(page, "Redo");
  assert.deepEqual(await entries(page), ["prints", "reads"]);
  await drop(page, [join(root, "tests/fixtures/programs/native/arm.elf")]);
  await page.getByRole("heading", { name: "arm.elf" }).waitFor();
  assert.deepEqual(await entries(page), ["prints", "reads"]);
  await press(page, "Remove rules");
  assert.deepEqual(await entries(page), []);
});

pageTest("after reopening, a new rule asks for the file", async (page) => {
  await drop(page, [file("a.elf", readFileSync(program)), rule("prints", "api: printf")]);
  const saved = await download(page, "Save analysis");
  await page.reload();
  await idle(page);
  await drop(page, [file("saved.json", saved)]);
  assert.deepEqual(await entries(page), ["prints"]);
  await drop(page, [rule("reads", "api: getenv")]);
  await page.getByText("Some rules have not seen this sample").waitFor();
  assert.deepEqual(await entries(page), ["prints"]);
  await page.getByLabel("Choose its file").setInputFiles([file("a.elf", readFileSync(program))]);
  await idle(page);
  assert.deepEqual(await entries(page), ["prints", "reads"]);
  assert.equal(await page.getByText("Some rules have not seen this sample").count(), 0);
});

pageTest("a shared copy offers only what it holds", async (page) => {
  await press(page, "Try a real family");
  await page.getByRole("group", { name: "Views" }).getByText("Behaviours").click();
  await page.getByRole("table", { name: "Behaviours" }).getByText("resolve host names (can do)").waitFor();
  await press(page, "Export for sharing");
  const shared = await download(page, "Download");
  await drop(page, [file("shared.json", shared)]);
  await press(page, "Other exports");
  assert.doesNotMatch(await page.getByLabel("Format").innerText(), /YARA|Ghidra|IDA/);
  assert.match(await page.getByLabel("Format").innerText(), /Navigator/);
  assert.equal(await page.getByRole("dialog").getByRole("checkbox").count(), 0);
});

pageTest("a sample's own tasks follow the family that is chosen for it", async (page) => {
  await drop(
    page,
    ["samples.jsonl", "tasks.csv", "invoice-viewer.json"].map((name) => join(root, "demos/library", name)),
  );
  await press(page, "Correct…");
  await page.getByLabel("This sample has tasks of its own").check();
  await page.getByLabel("procTerm").check();
  await page.getByLabel("Known families").selectOption({ label: "Owl" });
  const ticked = (task) => page.getByLabel(task).isChecked();
  assert.deepEqual(await Promise.all(["sendPwdInfo", "capturesKeystrokes", "procTerm"].map(ticked)), [
    false,
    true,
    true,
  ]);
});
