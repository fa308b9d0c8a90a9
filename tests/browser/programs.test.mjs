import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertAccessible, download, drop, file, idle, pageTest, press, shown } from "./support.mjs";

const bytes = (path) => readFileSync(new URL(`../fixtures/programs/${path}`, import.meta.url));
const program = (path, name = path.split("/").at(-1)) => file(name, bytes(path));
const families = ({ versions }) => new Set(versions.map((version) => version.family)).size;
const table = (page, name) => page.getByRole("table", { name, exact: true });

pageTest("packed files, packages, scripts and other processors are placed", async (page) => {
  const ledgers = ["jar", "apk", "exe"].flatMap((kind) => [1, 2].map((n) => `bytecode/ledger-v${n}.${kind}`));
  const others = ["upx/mips-nrv2d.elf", "upx/mips.elf", "native/thumb.elf", "scripts/ps1-plain.txt"];
  await drop(
    page,
    [...ledgers, ...others].map((path) => program(path)),
  );
  const { files, versions } = await shown(page);
  assert.deepEqual(
    files.filter(({ status }) => ["refused", "flagged"].includes(status)),
    [],
  );
  assert.deepEqual(versions.find(({ id }) => id === "mips.elf").samples, ["mips.elf", "mips-nrv2d.elf"]);
  assert.ok(versions.every(({ family }) => family !== null));

  await press(page, "Code");
  await page.getByRole("combobox", { name: "Sample" }).selectOption({ label: "mips.elf · mips-nrv2d.elf" });
  await page.getByText("ELF MIPS big-endian, unpacked from UPX").waitFor();
  await page.getByRole("combobox", { name: "Sample" }).selectOption({ label: "thumb.elf" });
  await page.getByLabel("Find by name, API").fill("8443");
  await table(page, "Functions").getByText('printf, "forecast from %s on port %d"').waitFor();
  await assertAccessible(page);
  await press(page, "Strings");
  await page.getByLabel("Find by name, API").fill("drizzle");
  await table(page, "Strings").getByText("A light drizzle").waitFor();
});

pageTest("an edge says what its ends share", async (page) => {
  await drop(page, [program("bytecode/ledger-v1.jar"), program("bytecode/ledger-v2.jar")]);
  await press(page, "Samples and dates");
  const row = page.getByRole("row").filter({ has: page.getByLabel("Date of ledger-v2.jar") });
  await row.getByRole("button", { name: "ledger-v1.jar" }).click();
  await page.getByText(/They share \d+% of their own code and \d+% of their own strings and names/).waitFor();
});

pageTest("a known-clean file and a mark change the families, and survive reopening and Undo", async (page) => {
  const own = (name) => Array.from({ length: 12 }, (_, n) => `${name}.${name}Step${n}("${name} number ${n}");`);
  const bundle = (name) => file(name, [bytes("scripts/js-plain.txt"), ...own(name)].join("\n"));
  await drop(page, [bundle("alpha"), bundle("omega")]);
  assert.equal(families(await shown(page)), 1);

  await press(page, "Code");
  await page.getByLabel("Add known-clean files").setInputFiles(program("scripts/js-disguised.txt", "helpers.js"));
  const origin = table(page, "Origins").getByRole("row").filter({ hasText: "helpers.js" });
  await origin.waitFor();
  await idle(page);
  assert.equal(families(await shown(page)), 2);

  await origin.getByRole("button", { name: "Mark as own" }).click();
  await origin.waitFor({ state: "detached" });
  await idle(page);
  assert.equal(families(await shown(page)), 1);
  await press(page, "Undo");
  await origin.waitFor();
  await idle(page);

  const saved = await download(page, "Save analysis");
  await page.reload();
  await drop(page, [file("case.json", saved)]);
  await press(page, "Code");
  await table(page, "Your libraries").getByRole("button", { name: "Remove" }).click();
  await origin.waitFor({ state: "detached" });
  await idle(page);
  assert.equal(families(await shown(page)), 1);
});

pageTest("Code gives the reason for each origin, and behaviours follow a mark", async (page) => {
  await drop(page, [program("native/x86.elf"), program("bytecode/ledger-v1.exe")]);
  const behaviour = table(page, "Behaviours").getByText("read environment variables");
  await press(page, "Behaviours");
  await behaviour.waitFor();

  await press(page, "Code");
  await page.getByRole("combobox", { name: "Sample" }).selectOption({ label: "x86.elf" });
  const rows = table(page, "Functions").getByRole("row");
  await page.getByLabel("Find by name, API").fill("__libc_start_main");
  await rows.filter({ hasText: "C start-up code" }).getByText("it does what only start-up code does").first().waitFor();
  await page.getByLabel("Find by name, API").fill("getenv");
  const reader = rows.filter({ hasText: "getenv" });
  await reader.getByRole("button", { name: "Mark as library" }).click();
  await reader.getByText("you marked it").waitFor();
  await idle(page);
  await assertAccessible(page);
  await press(page, "Behaviours");
  await page.getByText("No rule recognises a behaviour").waitFor();
  assert.ok((await shown(page)).versions.every(({ behaviours }) => behaviours.length === 0));

  await press(page, "Undo");
  await behaviour.waitFor();
});
