import assert from "node:assert/strict";
import {
  assertAccessible,
  browser,
  download,
  drop,
  file,
  idle,
  openPage,
  pageTest,
  press,
  showView,
} from "./support.mjs";

const fragment = (page) => new URL(page.url()).hash;
const tallies = (page) => page.locator(".lesson-tally").allInnerTexts();

async function step(page, key) {
  const before = page.url();
  await page.keyboard.press(key);
  await page.waitForURL((url) => url.href !== before);
  await idle(page);
}

pageTest(
  "every step is reached by keyboard, fits the screen and is accessible",
  { fragment: "#lessons" },
  async (page) => {
    const headings = new Set();
    for (;;) {
      headings.add(await page.getByRole("heading", { level: 1 }).innerText());
      const { y, height } = await page.locator(".figure").last().boundingBox();
      assert.ok(y + height <= page.viewportSize().height, fragment(page));
      if (fragment(page).includes("step=1")) await assertAccessible(page);
      if (await page.getByRole("button", { name: "Next" }).isDisabled()) break;
      await step(page, headings.size % 2 ? "ArrowRight" : "PageDown");
    }
    assert.equal(headings.size, 21);
    await step(page, "ArrowLeft");
    assert.match(fragment(page), /^#lessons\/6\?step=2/);
  },
);

const projector = { fragment: "#lessons", context: { viewport: { width: 1280, height: 720 } } };

pageTest("at 1280 × 720 every figure fits, and its text has 10 px or more", projector, async (page) => {
  for (;;) {
    await page.locator(".figure text").first().waitFor();
    const { smallest, bottom } = await page.evaluate(() => {
      const size = (text) => text.getAttribute("font-size") * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b);
      const all = (selector) => [...document.querySelectorAll(selector)];
      return {
        smallest: Math.min(...all(".figure text").map(size)),
        bottom: Math.max(...all(".figure").map((figure) => figure.getBoundingClientRect().bottom)),
      };
    });
    assert.ok(smallest >= 10 && bottom <= 720, `${fragment(page)}: ${smallest} px, down to ${bottom}`);
    if (await page.getByRole("button", { name: "Next" }).isDisabled()) break;
    await step(page, "PageDown");
  }
});

pageTest("lesson 5 has sliders only where they change a figure", { fragment: "#lessons/5" }, async (page) => {
  assert.equal(await page.getByRole("slider").count(), 0);
  await step(page, "PageDown");
  for (const name of ["Strength of belief", "Features"]) {
    const before = await tallies(page);
    await page.getByRole("slider", { name }).focus();
    await step(page, "Home");
    assert.notDeepEqual(await tallies(page), before, name);
  }
});

pageTest("the place is kept while another view is open", { fragment: "#lessons/3?step=2&seed=5" }, async (page) => {
  await page.getByRole("slider", { name: "Rows" }).focus();
  await step(page, "Home");
  const [address, before] = [page.url(), await tallies(page)];
  for (const view of ["Network", "Lessons"]) {
    await showView(page, view);
    await page.locator("nav [aria-current]", { hasText: view }).waitFor();
    await showView(page, "Lessons");
    await page.waitForFunction((address) => location.href === address, address);
  }
  await page.reload();
  await page.locator(".lesson-tally").first().waitFor();
  assert.deepEqual(await tallies(page), before);
});

pageTest("evidence in the first lesson goes into its link", { fragment: "#lessons/1?seen=tub:yes" }, async (page) => {
  await page.locator('[data-part="share 2 0"]').click();
  await page.waitForURL(/seen=tub:yes,smoke:yes/);
  assert.match(await page.locator('[data-part="node 3"]').textContent(), /yes 10\.0%/);
  await page.getByLabel("TB or cancer", { exact: true }).selectOption("No");
  assert.match(await page.getByRole("alert").innerText(), /impossible/);
});

pageTest("a link shows the same figure in another profile", { fragment: "#lessons/3?step=2&seed=5" }, async (page) => {
  const before = await tallies(page);
  await page.getByRole("slider", { name: "Strength of belief" }).focus();
  await step(page, "Home");
  assert.match(fragment(page), /step=2.*lambda=0&.*seed=5/);
  const [none, ...others] = await tallies(page);
  assert.deepEqual(others, [none, none]);
  assert.notEqual(before[1], none);

  const other = await openPage(browser, fragment(page));
  await other.locator(".lesson-tally").first().waitFor();
  assert.deepEqual(await download(other, "Save as SVG"), await download(page, "Save as SVG"));
  await other.context().close();
});

pageTest("the experiment can be cancelled and started again", { fragment: "#lessons/3?step=4" }, async (page) => {
  await page.keyboard.press("ArrowRight");
  await page.getByText(/Unfinished: [1-9]/).waitFor();
  await press(page, "Cancel");
  await page.getByRole("button", { name: "Start the experiment" }).waitFor();
  await press(page, "Table");
  assert.match(await page.getByRole("table").innerText(), /Absent: \w+ → \w+\s+10\s/);
  assert.equal((await download(page, "Save as PNG")).toString("latin1", 1, 4), "PNG");
});

pageTest("the experiment runs on a dropped network, after an estimate", { fragment: "#lessons/2" }, async (page) => {
  const variables = ["a", "b", "c"].map((name) => `variable ${name} { type discrete [2] { yes, no }; }`);
  const tables =
    "probability (a) { table 0.5, 0.5; } probability (b) { table 0.5, 0.5; } " +
    "probability (c | a, b) { (no, no) 0.1, 0.9; default 0.9, 0.1; }";
  await drop(page, [file("gate.bif", variables.join("") + tables)]);
  await page.evaluate(() => location.assign("#lessons/4?step=4&network=own"));
  await page.getByText(/225 discoveries, in roughly/).waitFor();
  await press(page, "Start the experiment");
  await page.getByText("225 discoveries, in 5 trials").waitFor();
  await press(page, "Table");
  assert.match(await page.getByRole("table").innerText(), /Uniform\s+5000\s+2\n/);

  const share = page.getByRole("combobox", { name: "The oracle tells" });
  const curves = page.getByText("225 discoveries, in 5 trials");
  await press(page, "← Back");
  assert.deepEqual([await share.locator("option:checked").innerText(), await curves.count()], ["100% of pairs", 1]);
  await share.selectOption({ label: "25% of pairs" });
  await page.getByText(/225 discoveries, in roughly/).waitFor();
  assert.equal(await page.locator("figure").count(), 0);
});
