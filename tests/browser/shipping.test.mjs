// The built file itself: its size, other hosts, and use without a mouse.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { flows } from "./flows.mjs";
import { assertAccessible, browser, idle, pageTest, pageUrl, press, showFirstScreen, shown } from "./support.mjs";

const built = readFileSync(new URL(pageUrl));

test("the page is at most 12 MB", () => {
  assert.ok(built.length <= 12_000_000, `${built.length} bytes`);
});

test("it works from a static host under a sub-path, and asks that host for nothing else", async () => {
  const received = [];
  const server = createServer((request, response) => {
    received.push(request.url);
    response.setHeader("content-type", "text/html").end(built);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const page = await browser.newPage();
  try {
    await page.goto(`http://127.0.0.1:${server.address().port}/tools/stemma/index.html`);
    await flows.discover(page);
    assert.ok((await shown(page)).edges.length > 0);
    assert.deepEqual(received, ["/tools/stemma/index.html"]);
  } finally {
    await page.close();
    server.close();
  }
});

for (const colorScheme of ["light", "dark"]) {
  pageTest(`axe finds nothing serious in the ${colorScheme} theme`, { context: { colorScheme } }, async (page) => {
    await assertAccessible(page);
    for (const demo of ["Try a real family", "Try a made-up report", "Try Asia"]) {
      await showFirstScreen(page);
      await press(page, demo);
      await assertAccessible(page);
    }
  });
}

pageTest("a demo is loaded, run and exported by keyboard alone", async (page) => {
  const reach = async (name) => {
    for (let presses = 0; presses < 200; presses++) {
      await page.keyboard.press("Tab");
      if ((await page.evaluate(() => document.activeElement.textContent)) === name) return;
    }
    assert.fail(`Tab never reaches ${name}`);
  };
  for (const name of ["Try Asia", "Run", "Export for sharing"]) {
    await reach(name);
    await page.keyboard.press("Enter");
    await idle(page);
  }
  await reach("Download");
  const [shared] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
  assert.equal(shared.suggestedFilename(), "stemma.shared.json");
});
