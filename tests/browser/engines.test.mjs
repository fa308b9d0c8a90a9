// The same work from disk in Chromium, Firefox and WebKit.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { root } from "../../benches/page.mjs";
import { corpus, needsCorpus } from "./corpus.mjs";
import { visit } from "./driving.mjs";
import { engines } from "./engines.mjs";
import { withOtherPort } from "./patching.mjs";

const scratch = mkdtempSync(join(tmpdir(), "stemma-"));
after(() => rmSync(scratch, { recursive: true }));

function written(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

const row = (text) => `//*[@role="row"]//button[contains(., "${text}")]`;

const program = readFileSync(join(root, "tests/fixtures/programs/native/mingw.exe"));
const moved = withOtherPort(program);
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

/** Each version's name, and what it changed. */
const history = (user) =>
  user.evaluate(() =>
    [...document.querySelectorAll('[aria-label="History"] [role=row]')]
      .map((row) => [...row.querySelectorAll("[role=cell], [role=rowheader]")].map((cell) => cell.textContent.trim()))
      .filter((cells) => cells.length > 1)
      .map((cells) => ({ name: cells[1], change: cells.at(-1) })),
  );

async function exported(user, format, ...ticks) {
  await user.press("Other exports");
  await user.choose("Format", format);
  for (const tick of ticks) await user.click(`//dialog//label[contains(., "${tick}")]`);
  return user.download("Download");
}

for (const engine of Object.keys(engines)) {
  test(`in ${engine}, a case of three platforms is named, reopened and exported as it was shown`, needsCorpus, () =>
    visit(engine, async (user) => {
      const platforms = (name) => corpus(`collections/platforms/${name}`);
      const showWindows = async () => {
        await user.choose("Platform", "Windows x86");
        await user.sees("What changed on Windows x86");
        await user.idle();
        return history(user);
      };
      await user.drop(platforms("samples.tar.xz"), platforms("dates.csv"));
      await user.press("Name from the files");
      await user.click(row("596"));
      await user.press("Name and notes");
      await user.type('//label[span = "Name"]/input', "-heron");
      const saved = await user.download("Save analysis");
      const rows = await showWindows();
      const names = rows.map(({ name }) => name);
      assert.deepEqual(names, ["594", "595", "596-heron", "598", "600", "610", "700"]);
      assert.match(rows[2].change, /^\d\d functions, .*MSVC/);

      await user.reload();
      await user.drop(written(`${engine}.json`, saved));
      assert.deepEqual(await showWindows(), rows);

      const tableOf = (html) =>
        [...new DOMParser().parseFromString(html, "text/html").querySelectorAll("tr")].map((row) =>
          [...row.cells].map((cell) => cell.textContent.trim()),
        );
      const report = await user.evaluate(tableOf, await exported(user, "HTML report", "Include evidence"));
      for (const { name, change } of rows.slice(1)) {
        assert.ok(
          report.some((cells) => cells.includes(name) && cells.includes(`Windows x86: ${change}`)),
          `${name}: ${change}`,
        );
      }

      const { objects } = JSON.parse(await exported(user, "STIX 2.1"));
      const ofType = (type) => objects.filter((object) => object.type === type);
      const nameOf = (id) => objects.find((object) => object.id === id).name;
      const descent = ofType("relationship").filter((it) => it.relationship_type === "variant-of");
      assert.equal(ofType("file").length, 21);
      assert.deepEqual(
        descent.map((it) => [nameOf(it.target_ref), nameOf(it.source_ref)]).sort(),
        names.slice(1).map((child, index) => [names[index], child]),
      );
    }),
  );
}
