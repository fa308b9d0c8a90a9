// Reloads, tabs and the browser's storage.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { flows } from "./flows.mjs";
import {
  asksBeforeLeaving,
  autosaved,
  download,
  drop,
  idle,
  pageTest,
  pageUrl,
  press,
  root,
  showFirstScreen,
  shown,
  stemma,
  turnAutosaveOn,
} from "./support.mjs";

const stored = (page) =>
  page.evaluate(
    async () =>
      localStorage.length + sessionStorage.length + (await indexedDB.databases()).length + (await caches.keys()).length,
  );

async function reload(page) {
  await page.reload();
  await page.getByRole("button", { name: "Save analysis", disabled: false }).waitFor();
  await idle(page);
}

async function newTab(page) {
  const tab = await page.context().newPage();
  await tab.goto(pageUrl);
  return tab;
}

const kept = (page, hasText) => page.getByRole("listitem").filter({ hasText });

async function restore(page, title) {
  await kept(page, title).getByRole("button", { name: "Restore" }).click();
  await idle(page);
}

async function erase(page) {
  page.once("dialog", (dialog) => dialog.accept());
  await press(page, "Autosave: on");
  await press(page, "Erase all stored work");
  await page.getByText("is erased").waitFor();
}

/** Leaves a dated lineage in the storage, and gives its result. */
async function keepLineage(page) {
  await flows.lineage(page);
  await turnAutosaveOn(page);
  await autosaved(page);
  return shown(page);
}

pageTest("nothing is stored unasked, and leaving with unsaved work asks first", async (page) => {
  assert.ok(!(await asksBeforeLeaving(page)));
  await flows.discover(page);
  await page.waitForTimeout(1500);
  assert.equal(await stored(page), 0);
  assert.ok(await asksBeforeLeaving(page));
  await download(page, "Save analysis");
  assert.ok(!(await asksBeforeLeaving(page)));
});

const switchTheme = (page) => press(page, "Switch between light and dark");

const hasTheme = (page, scheme) =>
  page.waitForFunction(
    (scheme) => document.querySelector("main") && getComputedStyle(document.documentElement).colorScheme === scheme,
    scheme,
  );

for (const [colorScheme, other] of [
  ["light", "dark"],
  ["dark", "light"],
]) {
  pageTest(
    `a switch to ${other} lasts, in every tab, until it is undone`,
    { context: { colorScheme } },
    async (page) => {
      await switchTheme(page);
      await page.reload();
      await hasTheme(page, other);
      const second = await newTab(page);
      await hasTheme(second, other);
      await switchTheme(second);
      await hasTheme(page, "light dark");
      assert.equal(await stored(page), 0);

      await switchTheme(page);
      await turnAutosaveOn(page);
      await erase(page);
      await hasTheme(page, "light dark");
      assert.equal(await stored(page), 0);
    },
  );
}

pageTest("autosave survives a reload and a closed tab, keeps tabs apart, and erases", async (page) => {
  await flows.discover(page);
  await turnAutosaveOn(page);
  await autosaved(page);
  assert.ok(!(await asksBeforeLeaving(page)));
  const second = await newTab(page);
  await flows.lineage(second);
  await autosaved(second);

  const results = [await shown(page), await shown(second)];
  await reload(page);
  await reload(second);
  assert.deepEqual([await shown(page), await shown(second)], results);

  await second.close();
  const third = await newTab(page);
  await restore(third, "Lineage:");
  assert.deepEqual(await shown(third), results[1]);

  await autosaved(third);
  await erase(third);
  assert.equal(await stored(third), 0);
});

pageTest("when storage is full, the page says so and asks before leaving", async (page) => {
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await flows.discover(page);
  await turnAutosaveOn(page);
  await page.getByRole("alert").filter({ hasText: "Autosave failed" }).waitFor();
  assert.ok(await asksBeforeLeaving(page));
});

const fixture = (name) => join(root, "tests/fixtures/saved", name);

const replacements = {
  async "a demo"(page) {
    await showFirstScreen(page);
    await press(page, "Try a real family");
  },
  New: (page) => press(page, "New"),
  "a colleague's file": (page) => drop(page, [fixture("v1-discover.json")]),
  async "Undo after a reload"(page) {
    await reload(page);
    await page.keyboard.press("Control+z");
  },
};

for (const [name, replace] of Object.entries(replacements)) {
  pageTest(`autosaved work is still listed after ${name}`, async (page) => {
    const before = await keepLineage(page);
    await replace(page);
    await autosaved(page);
    await page.reload();
    const tab = await newTab(page);
    await restore(tab, "Lineage: 4 samples");
    assert.deepEqual(await shown(tab), before);
  });
}

pageTest("work that another tab discards is stored again", async (page) => {
  const before = await keepLineage(page);
  const other = await newTab(page);
  const discard = kept(other, "Lineage:").getByRole("button", { name: "Discard" });
  const time = await kept(other, "Lineage:").innerText();
  await other.waitForTimeout(1000);
  other.once("dialog", (dialog) => dialog.accept());
  await discard.click();
  await page.getByRole("button", { name: "Autosave: on" }).waitFor({ state: "detached" });
  await autosaved(page);
  await other.reload();
  assert.notEqual(await kept(other, "Lineage:").innerText(), time);
  await reload(page);
  assert.deepEqual(await shown(page), before);
});

pageTest("a tab says that another turned autosave off, and stores its work when it is on again", async (page) => {
  const before = await keepLineage(page);
  const other = await newTab(page);
  await erase(other);
  await page.getByRole("button", { name: "Autosave: off" }).waitFor();
  await turnAutosaveOn(other);
  await autosaved(page);
  await reload(page);
  assert.deepEqual(await shown(page), before);
});

pageTest("what version 1 autosaved is listed, and opens", async (page) => {
  const path = fixture("v1-lineage.json");
  await page.evaluate(
    async (text) => {
      localStorage.setItem("stemma-autosave", "on");
      const request = indexedDB.open("stemma", 1);
      request.onupgradeneeded = () => request.result.createObjectStore("analyses");
      await new Promise((done) => request.addEventListener("success", done));
      const transaction = request.result.transaction("analyses", "readwrite");
      const record = { key: "old", time: 1e12, summary: "Lineage", file: new File([text], "autosaved analysis") };
      transaction.objectStore("analyses").put(record, "old");
      await new Promise((done) => transaction.addEventListener("complete", done));
      request.result.close();
    },
    readFileSync(path, "utf8"),
  );
  await page.reload();
  await restore(page, "Lineage");
  await page.getByText("earlier release").first().waitFor();
  assert.deepEqual(await shown(page), JSON.parse(stemma("show", path, "--json")));
});
