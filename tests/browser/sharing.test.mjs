// Saving, opening and exporting, and that nothing else leaves the page.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { flows, inputs } from "./flows.mjs";
import {
  alerts,
  assertAccessible,
  browser,
  download,
  drop,
  file,
  openPage,
  pageTest,
  press,
  shown,
} from "./support.mjs";

for (const [study, flow] of Object.entries(flows)) {
  pageTest(`a saved ${study} analysis shows the same in another profile, without running`, async (page) => {
    await flow(page);
    const saved = await download(page, "Save analysis");
    const other = await openPage(browser);
    const requests = [];
    other.context().on("request", (request) => requests.push(request.url()));
    await drop(other, [file("saved.json", saved)]);
    assert.deepEqual(await alerts(other), []);
    assert.equal(new URL(other.url()).hash, new URL(page.url()).hash);
    const numbers = async (view) => (await view.locator("main").textContent()).match(/\d\.\d+|\d+%/g);
    assert.deepEqual(await download(other, "Save analysis"), saved);
    if (study === "lineage") {
      // It opens on its history, which has one number for each edge.
      assert.equal((await numbers(page)).length, 3);
      assert.deepEqual(await numbers(other), await numbers(page));
      for (const view of [page, other]) await press(view, "Graph");
    }
    assert.ok((await numbers(page)).length > 3);
    assert.deepEqual(await numbers(other), await numbers(page));
    assert.deepEqual(
      requests.filter((url) => !url.startsWith("blob:")),
      [],
    );
    await other.context().close();
  });

  pageTest(`a shared ${study} analysis lists what it holds, and opens read-only`, async (page) => {
    await flow(page);
    await press(page, "Notes");
    await page.getByRole("textbox", { name: "Notes" }).fill("a private remark");
    await press(page, "Close");
    await press(page, "Export for sharing");
    assert.match(await page.getByRole("dialog").getByRole("list").innerText(), /Settings, beliefs and the seed/);
    await assertAccessible(page);
    const shared = await download(page, "Download");
    assert.doesNotMatch(shared.toString(), /private remark|garden\.csv|report\.json|"v2b"/);

    await drop(page, [file("shared.json", shared)]);
    await page.getByText("Shared copy, read-only").waitFor();
    assert.ok(await page.getByRole("button", { name: "Run", exact: true }).isDisabled());
    await assertAccessible(page);
    const result = await shown(page);
    assert.ok((result.edges ?? result.samples).length > 0);
    await drop(page, inputs("garden.csv"));
    assert.match((await alerts(page)).join(), /read-only/);
  });
}

pageTest("the user picks the studies to share, and values from cells go only if ticked", async (page) => {
  await drop(page, [file("staff.csv", `person,late\n${"Imogen,yes\nRafael,no\n".repeat(30)}`)]);
  await press(page, "Run");
  await press(page, "Use this network");
  const shared = async (...toggled) => {
    await press(page, "Export for sharing");
    for (const label of toggled) await page.getByRole("dialog").getByLabel(label).click();
    return (await download(page, "Download")).toString();
  };
  assert.match(await shared(), /"states":\["state 1","state 2"\]/);
  assert.doesNotMatch(await shared("Include evidence", "Keep the names"), /Imogen/);
  assert.match(await shared("Include values"), /Imogen/);
  const { analysis } = JSON.parse(await shared("Include values", "The network:"));
  assert.ok(analysis.network.model === null && analysis.discover.result);
});

pageTest("a result exports as PNG and as a report", async (page) => {
  await flows.discover(page);
  const exported = async (format) => {
    await press(page, "Other exports");
    await page.getByRole("combobox", { name: "Format" }).selectOption(format);
    return download(page, "Download");
  };
  assert.equal((await exported("PNG")).subarray(1, 4).toString(), "PNG");
  assert.match((await exported("HTML report")).toString(), /<svg.*sprinkler/s);
});

pageTest("a newer, damaged, empty or unknown file is refused by name, and the open work stays", async (page) => {
  await flows.discover(page);
  const saved = (await download(page, "Save analysis")).toString();
  const refusals = [
    [file("new.json", saved.replace('"version":3', '"version":4')), /new\.json: .*format version 4/],
    [file("cut.json", saved.slice(0, 900)), /cut\.json: .*damaged or cut short/],
    [file("empty.csv", ""), /empty\.csv: the file is empty/],
    [file("<b>odd.bin", "\x89\0\0\x01"), /<b>odd\.bin: this is not a/],
  ];
  for (const [refused, message] of refusals) {
    await drop(page, [refused]);
    assert.match((await alerts(page)).join(), message);
  }
  assert.equal((await download(page, "Save analysis")).toString(), saved);
});

pageTest("the security policy forbids fetches, images and form posts, in the page and its workers", async () => {
  const received = [];
  const server = createServer((request, response) => response.end(received.push(request.url).toString()));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${server.address().port}/`;
  const page = await openPage(browser);
  try {
    await flows.discover(page);
    const tryFetch = (url) =>
      fetch(url, { mode: "no-cors" }).then(
        () => "sent",
        () => "refused",
      );
    assert.equal(await page.evaluate(tryFetch, url), "refused");
    assert.equal(await page.workers().at(-1).evaluate(tryFetch, url), "refused");
    const broken = await page.evaluate(
      (url) =>
        new Promise((resolve) => {
          const seen = new Set();
          document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
            seen.add(effectiveDirective);
            if (seen.has("img-src") && seen.has("form-action")) resolve(true);
          });
          new Image().src = url;
          document.body
            .appendChild(Object.assign(document.createElement("form"), { action: url, method: "post" }))
            .submit();
          setTimeout(() => resolve(false), 5000);
        }),
      url,
    );
    assert.ok(broken);
    assert.deepEqual(received, []);
  } finally {
    await page.context().close();
    server.close();
  }
});
