// What Erase leaves in a profile's files once the browser has quit. The page's own API cannot tell.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { visit } from "./driving.mjs";

/** The files under a folder that hold some of these bytes. */
function holders(folder, secrets) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath, entry.name));
  return paths.filter((path) => {
    const bytes = readFileSync(path);
    return secrets.some((secret) => bytes.includes(secret));
  });
}

/** The keys that the page has stored, if it needs any in this browser. */
async function storedKeys() {
  const cache = (await caches.has("stemma-keys")) ? await caches.open("stemma-keys") : undefined;
  const entries = (await cache?.matchAll()) ?? [];
  return Promise.all(entries.map(async (entry) => [...new Uint8Array(await entry.arrayBuffer())]));
}

for (const engine of ["Chromium", "Firefox"]) {
  test(`in ${engine}, autosaved work outlasts a restart, and Erase leaves nothing that can be read`, async (context) => {
    const folder = mkdtempSync(join(tmpdir(), "stemma-"));
    context.after(() => rmSync(folder, { recursive: true }));
    // Random, so that a database's compression leaves them as they are.
    const [name, column, note] = [0, 1, 2].map(() => randomBytes(12).toString("hex"));
    const secrets = [name, column, note].flatMap((text) => [Buffer.from(text), Buffer.from(text, "utf16le")]);
    const [table, profile] = [join(folder, `${name}.csv`), mkdtempSync(join(folder, "profile-"))];
    writeFileSync(table, `${column},other\n${"yes,yes\nno,no\nyes,no\n".repeat(20)}`);

    const store = async (user) => {
      await user.drop(table);
      await user.press("Autosave: off");
      await user.press("Turn autosave on");
      await user.sees("Autosave: on");
      secrets.push(...(await user.evaluate(storedKeys)).map((key) => Buffer.from(key)));
    };
    await visit(engine, store, profile);
    assert.notDeepEqual(holders(profile, secrets), []);

    const restoreAndErase = async (user) => {
      await user.press("Restore");
      await user.sees(column);
      await user.press("Notes");
      await user.type("//textarea", note);
      await user.sees("Autosave: on");
      await user.press("Close");
      secrets.push(...(await user.evaluate(storedKeys)).map((key) => Buffer.from(key)));
      await user.press("Autosave: on");
      await user.press("Erase all stored work");
      await user.sees("is erased");
    };
    await visit(engine, restoreAndErase, profile);
    assert.deepEqual(holders(profile, secrets), []);
  });
}
