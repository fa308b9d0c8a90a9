// Dragging, saving and reopening in Firefox. Playwright drives only its own build of it, and Puppeteer drives any.
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import puppeteer from "puppeteer-core";
import { inputs } from "./flows.mjs";
import { onPath, pageUrl, scratch, stemma } from "./support.mjs";

const downloads = mkdtempSync(join(scratch, "firefox-"));

/** A test with the page in a new profile, which fails on any uncaught error or alert. */
function firefoxTest(name, body) {
  test(name, { timeout: 300_000 }, async () => {
    const firefox = await puppeteer.launch({
      browser: "firefox",
      executablePath: onPath("firefox", "firefox-esr"),
      defaultViewport: { width: 1366, height: 850 },
      extraPrefsFirefox: { "browser.download.folderList": 2, "browser.download.dir": downloads },
    });
    try {
      const page = await firefox.newPage();
      const problems = [];
      page.on("pageerror", (error) => problems.push(error.message));
      await page.goto(pageUrl);
      await body(page);
      assert.deepEqual([...problems, ...(await texts(page, '[role="alert"]'))], []);
    } finally {
      await firefox.close();
    }
  });
}

const texts = (page, selector) => page.$$eval(selector, (elements) => elements.map((element) => element.textContent));

const idle = (page) => page.waitForSelector('main[aria-busy="false"]');

const button = (name) => `::-p-xpath(//button[normalize-space() = "${name}" and not(@disabled)])`;

async function press(page, name) {
  await page.locator(button(name)).click();
  await idle(page);
}

async function open(page, ...paths) {
  await (await page.waitForSelector("input[type=file]")).uploadFile(...paths);
  await page.waitForSelector(button("Save analysis"));
  await idle(page);
}

/** Presses a button, and gives the path of the file that Firefox has then written. */
async function download(page, name, fileName) {
  const path = join(downloads, fileName);
  rmSync(path, { force: true });
  await press(page, name);
  // Firefox makes an empty file first, and then moves the finished ".part" file over it.
  const isPartial = () => readdirSync(downloads).some((name) => name.endsWith(".part"));
  for (let tries = 0; !existsSync(path) || statSync(path).size === 0 || isPartial(); tries++) {
    assert.ok(tries < 1200, `${name} wrote no ${fileName}`);
    await setTimeout(50);
  }
  return path;
}

const result = async (page) => stemma("show", await download(page, "Save analysis", "analysis.stemma.json"), "--json");

const chips = (tier) => `[aria-label="${tier}"] .chip`;

/**
 * The mouse starts a real drag and carries it over the tier. Firefox's driver ends no drag when the button is let go,
 * on any page, so the drop is dispatched to the element that last accepted the drag.
 */
async function drag(page, name, tier) {
  const from = await (await page.waitForSelector(button(name))).clickablePoint();
  const to = await (await page.waitForSelector(`[aria-label="${tier}"]`)).clickablePoint();
  await page.evaluate(() => {
    globalThis.accepting = null;
    addEventListener("dragover", (event) => (globalThis.accepting = event.defaultPrevented ? event.target : null));
  });
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 10 });
  await page.mouse.up();
  await page.evaluate(() => {
    globalThis.accepting.dispatchEvent(new DragEvent("drop", { bubbles: true, cancelable: true }));
  });
  await page.waitForSelector(`${chips(tier)}::-p-text(${name})`);
  await idle(page);
}

firefoxTest("in Firefox, tiers are dragged, saved and reopened", async (page) => {
  await open(page, ...inputs("garden.csv"));
  await press(page, "Beliefs");
  const [first, second] = await texts(page, chips("In no tier"));
  await drag(page, second, "Tier 1");
  await drag(page, first, "Tier 2");
  const tiers = await download(page, "Export tiers", "tiers.csv");
  assert.equal(readFileSync(tiers, "utf8"), `variable,tier\n${second},1\n${first},2\n`);

  const before = await result(page);
  await page.reload();
  await open(page, join(downloads, "analysis.stemma.json"));
  await press(page, "Beliefs");
  assert.deepEqual([await texts(page, chips("Tier 1")), await texts(page, chips("Tier 2"))], [[second], [first]]);
  assert.equal(await result(page), before);
});

firefoxTest("in Firefox, a lineage reopens from its file and from autosave", async (page) => {
  const history = () => texts(page, "main [role=row] button");
  await open(page, ...inputs("versions.jsonl", "dates.csv"));
  await page.waitForSelector(button("v2b"));
  const [rows, before] = [await history(), await result(page)];

  await page.reload();
  await open(page, join(downloads, "analysis.stemma.json"));
  await page.waitForSelector(button("v2b"));
  assert.deepEqual(await history(), rows);

  await press(page, "Autosave: off");
  await press(page, "Turn autosave on");
  await page.waitForSelector(button("Autosave: on"));
  await page.reload();
  await page.waitForSelector(button("v2b"));
  assert.equal(await result(page), before);
});
