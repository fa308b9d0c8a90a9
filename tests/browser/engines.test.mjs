// The same work from disk in Chromium, Firefox and WebKit.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { root } from "../../benches/page.mjs";
import { visit } from "./driving.mjs";
import { engines } from "./engines.mjs";

const scratch = mkdtempSync(join(tmpdir(), "stemma-"));
after(() => rmSync(scratch, { recursive: true }));

function written(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

const row = (text) => `//*[@role="row"]//button[contains(., "${text}")]`;

const program = readFileSync(join(root, "tests/fixtures/programs/native/mingw.exe"));
const moved = Buffer.from(program);
Buffer.from([0x5c, 0x11]).copy(moved, moved.indexOf(Buffer.from([0xfb, 0x20, 0, 0])));
const programs = [
  written("first.exe", program),
  written("second.exe", moved),
  written("dates.csv", "sample,date\nfirst.exe,2024-01-01\nsecond.exe,2024-02-01"),
];

for (const engine of Object.keys(engines)) {
  test(`${engine} reads files again for a listing, and reopens autosaved work`, () =>
    visit(engine, async (user) => {
      await user.drop(...programs);
      await user.click(row("second.exe"));
      await user.press("Instructions");
      await user.sees("in more than addresses");
      await user.press("Close");

      await user.press("Autosave: off");
      await user.press("Turn autosave on");
      await user.sees("Autosave: on");
      const saved = await user.download("Save analysis");
      await user.reload();
      await user.sees("second.exe");
      assert.equal(await user.download("Save analysis"), saved);

      // Several slices, of which the last is needed.
      await user.press("New");
      await user.drop(written("padded.json", saved.replace(/}$/, `${" ".repeat(9 << 20)}}`)));
      await user.sees("second.exe");
      assert.equal(await user.download("Save analysis"), saved);
    }));
}
