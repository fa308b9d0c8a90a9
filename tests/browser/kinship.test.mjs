import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assertAccessible, drop, file, idle, pageTest, press, scratch, shown } from "./support.mjs";

/** Functions with strings of their own, each of which calls the one before. The first calls `below`. */
function module(name, count, below) {
  const seed = [...name].reduce((sum, letter) => ((sum * 31) % 9973) + letter.charCodeAt(0), 7);
  const step = (n) => `if (x % ${3 + (n % 13)} == ${n % 3}) x = (x ${"+^*-|"[n % 5]} ${n}) >> ${1 + (n % 4)};`;
  const number = (n, turn) => ((seed + 37 * n + 101 * turn) * (seed + n * n + turn)) % 8191;
  const body = (n) => Array.from({ length: 2 + ((seed + n) % 5) }, (_, turn) => step(number(n, turn)));
  const callee = (n) => (n === 0 ? below : `${name}${n - 1}`);
  return Array.from(
    { length: count },
    (_, n) => `__attribute__((noinline)) int ${name}${n}(int x) { ${body(n).join(" ")}
      printf("${name} is at <b>stage</b> ${n}: %d", x); if (x > 9) puts("${name} overflows in part ${n}"); return ${callee(n)}(x) + 1; }`,
  ).join("\n");
}

/** A program of modules, from the lowest up. */
function compile(...modules) {
  const tops = ["abs", ...modules.map(([name, count]) => `${name}${count - 1}`)];
  const parts = modules.map(([name, count], n) => module(name, count, tops[n]));
  const head = '#include <stdio.h>\n#include <stdlib.h>\nchar host[32] = "first.example.org"; short port = 443;';
  const main = `int main(int count) { puts(host); return ${tops.at(-1)}(count + port); }`;
  const output = join(mkdtempSync(join(scratch, "kinship")), "program");
  execFileSync("cc", ["-w", "-s", "-O1", "-x", "c", "-", "-o", output], { input: [head, ...parts, main].join("\n") });
  return readFileSync(output);
}

const dates = (rows) => file("dates.csv", ["sample,date", ...rows].join("\n"));

pageTest("shared code shows a donor with its heirs, and follows a sample that is added", async (page) => {
  const heir = (name) => file(name, compile(["donor", 22], [name, 14]));
  const donors = [20, 22].map((size) => file(`donor${size}`, compile(["donor", size])));
  await drop(page, [
    ...donors,
    heir("ash"),
    dates(["donor20,2001-01-01", "donor22,2002-01-01", "ash,2004-01-01", "birch,2003-01-01"]),
  ]);
  await press(page, "Shared code");
  await page.getByText(/in 2 families\. Family 1 had it first, in donor20 of 2001-01-01/).waitFor();

  await drop(page, [heir("birch")]);
  await page.getByText(/in 3 families\. Family 1 had it first/).waitFor();
  const families = page.getByRole("table", { name: "Families that have it" }).first();
  assert.deepEqual(await families.getByRole("button").allInnerTexts(), ["donor20", "birch", "ash"]);
  await page.getByText("Largest functions").first().click();
  await page.getByRole("table", { name: "Shared functions" }).first().getByText(/^0x/).first().waitFor();
  await page.getByText("Longest strings").first().click();
  await page.getByText("donor is at <b>stage</b> 10: %d").waitFor();
  await assertAccessible(page);

  await families.getByRole("button", { name: "ash" }).click();
  await press(page, "Changes");
  await page.getByLabel("Compare with").selectOption({ label: "birch" });
  await page.getByText(/^They share \d+ functions and \d+ strings of no known library/).waitFor();
});

pageTest("a builder's copies are one version, with a table of their configurations", async (page) => {
  const built = compile(["bot", 8]);
  const copy = (name, host, port) => {
    const [bytes, at] = [Buffer.from(built), built.indexOf("first")];
    bytes.write(host, at);
    if (port) bytes.writeUInt16LE(port, at + 24);
    return file(name, bytes);
  };
  await drop(page, [
    copy("a", "first"),
    copy("b", "Other"),
    file("c", compile(["bot", 10])),
    dates(["a,2002-01-01", "b,2001-01-01", "c,2003-01-01", "d,2002-06-01"]),
  ]);
  assert.equal((await shown(page)).versions.length, 2);
  await press(page, "Samples and dates");
  await page.getByRole("button", { name: "a", exact: true }).first().click();
  await press(page, "Copies");
  const table = page.getByRole("table", { name: "Configurations" });
  await table.waitFor();
  assert.deepEqual(await table.locator("code").allInnerTexts(), ["Other.example.org", "first.example.org"]);
  await assertAccessible(page);

  await drop(page, [copy("d", "third", 8080)]);
  await table.getByText("third.example.org").waitFor();
  await table.getByText(/^\.data 0x\w+: 90 1f \(8080,/).waitFor();
  assert.equal(await table.getByText(/: 00 00 \(0,/).count(), 2);
  await table.getByRole("button", { name: "Bytes of section .data" }).last().click();
  await idle(page);
  await page
    .getByRole("dialog")
    .getByText(/2 lines differ/)
    .waitFor();
});
