import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { alerts, assertAccessible, download, drop, file, idle, pageTest, shown } from "./support.mjs";

const program = (path) => readFileSync(new URL(`../fixtures/programs/${path}`, import.meta.url));
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const loader = (payload) =>
  Buffer.from(`#!/bin/sh\nf=$(mktemp)\necho ${payload.toString("base64")} | base64 -d > "$f"\nchmod +x "$f"\n"$f"\n`);
const layers = (page) => page.getByRole("list", { name: "Layers" }).getByRole("listitem");
const save = (page) =>
  layers(page)
    .last()
    .getByRole("button", { name: /in a zip/ });

pageTest("a wrapper shows its layers, and an inner file is saved, also after reopening", async (page) => {
  const plain = program("native/x86.elf");
  const wrapper = file("run.sh", loader(loader(plain)));
  await drop(page, [wrapper]);
  assert.equal(await layers(page).count(), 3);
  await layers(page).last().getByText(sha256(plain)).waitFor();
  await page.getByRole("table", { name: "Behaviours by layer" }).waitFor();
  await assertAccessible(page);

  const saved = await download(page, "Save analysis");
  await page.reload();
  await drop(page, [file("case.json", saved)]);
  await save(page).click();
  await page.getByRole("alert").waitFor();
  assert.match((await alerts(page)).join(), /Add the wrapper again/);

  await drop(page, [wrapper]);
  assert.equal((await shown(page)).samples.length, 3);
  const [zip] = await Promise.all([page.waitForEvent("download"), save(page).click()]);
  assert.deepEqual(execFileSync("7z", ["x", "-so", "-tzip", "-pinfected", await zip.path()]), plain);
});

pageTest("a lineage tells of a new wrapper, and lists the code within it", async (page) => {
  const dates = file("dates.csv", "sample,date\nfirst.exe,2020-01-01\nsecond.sh,2021-01-01\n");
  const [first, second] = [1, 2].map((n) => program(`bytecode/ledger-v${n}.exe`));
  await drop(page, [file("first.exe", first), file("second.sh", loader(second)), dates]);
  await page.getByRole("row").filter({ hasText: "the wrapper" }).click();
  await idle(page);
  await page.getByRole("button", { name: "Instructions" }).first().click();
  await page.getByText("in more than addresses").waitFor();
  await page.getByRole("dialog").getByRole("button", { name: "Close" }).click();
  await page.getByText(/^File \(\d+\)$/).click();
  await page.getByText(/Wrapper: none → /).waitFor();
});

pageTest("raw code is read once its processor is chosen", async (page) => {
  await drop(page, [file("code.bin", [0xb8, 0x29, 0, 0, 0, 0x0f, 0x05, 0xc3])]);
  await page.getByRole("group", { name: "The processor of raw code" }).getByText("x86-64").click();
  await page.getByText("raw code x86-64").first().waitFor();
  assert.deepEqual(await alerts(page), []);
});
