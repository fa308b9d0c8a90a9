// The network view, and the graph widget that every view shares.
import assert from "node:assert/strict";
import {
  alerts,
  assertAccessible,
  corpus,
  download,
  drop,
  file,
  idle,
  needsCorpus,
  pageTest,
  press,
  shown,
  stemma,
} from "./support.mjs";

const network = { fragment: "#network" };
const part = (page, name) => page.locator(`[data-part="${name}"]`).first();
const graph = (page) => page.getByRole("application");
const status = (page) => page.locator(".figure-status").last().innerText();

async function observe(page, variable, state) {
  await part(page, `share ${variable} ${state}`).click();
  await idle(page);
}

pageTest("clicking evidence updates the bars, and Undo takes it back", network, async (page) => {
  await press(page, "Try the Asia network");
  assert.match(await part(page, "node 3").textContent(), /yes 5\.5%/);
  await observe(page, 2, 0);
  assert.match(await part(page, "node 3").textContent(), /yes 10\.0%/);
  const saved = await shown(page);
  assert.deepEqual(saved.evidence, { smoke: "yes" });
  assert.ok(Math.abs(saved.marginals.bronc.yes - 0.6) < 1e-12);
  await assertAccessible(page);
  await press(page, "Undo");
  assert.match(await part(page, "node 3").textContent(), /yes 5\.5%/);
});

pageTest("impossible evidence is named, and shows no stale numbers", network, async (page) => {
  await press(page, "Try the Asia network");
  await observe(page, 1, 0);
  await observe(page, 5, 1);
  assert.match((await alerts(page)).join(), /impossible.*tub = yes together with either = no/);
  assert.doesNotMatch(await part(page, "node 3").textContent(), /%/);
  await press(page, "Remove either = no");
  assert.deepEqual(await alerts(page), []);
});

pageTest("the graph works by keyboard", network, async (page) => {
  await press(page, "Try the Asia network");
  await page.getByLabel("Search the graph").fill("XRAY");
  await graph(page).press("Enter");
  await page.getByRole("table", { name: "The table of xray" }).getByText("98.0%").waitFor();
  await graph(page).press("e");
  assert.equal(await status(page), "either → xray: 1");
  await graph(page).press("Escape");
  await graph(page).press("ArrowUp");
  await graph(page).press("1");
  await idle(page);
  assert.equal(Object.keys((await shown(page)).evidence).length, 1);
});

pageTest("the graph zooms, pans without selecting, and fits", network, async (page) => {
  await press(page, "Try the Asia network");
  const overflow = () => graph(page).evaluate((pane) => pane.scrollHeight - pane.clientHeight);
  for (let step = 0; step < 3; step++) await press(page, "Zoom in");
  assert.ok((await overflow()) > 300);
  await part(page, "share 5 0").hover();
  const { x, y } = await part(page, "share 5 0").boundingBox();
  await page.mouse.move(x + 20, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 20, y + 90, { steps: 4 });
  await page.mouse.up();
  assert.ok(Math.abs((await part(page, "share 5 0").boundingBox()).y - y - 80) < 2);
  assert.deepEqual((await shown(page)).evidence, {});
  await press(page, "Fit");
  assert.equal(await overflow(), 0);
});

pageTest("a network is saved as network.bif, with its variables", async (page) => {
  const bif = "network n {} variable rain { type discrete [2] { a, b }; } probability (rain) { table 1, 0; }";
  await drop(page, [file("weather.bif", bif)]);
  const [offer, saved] = await Promise.all([page.waitForEvent("download"), download(page, "Save as BIF")]);
  assert.equal(offer.suggestedFilename(), "network.bif");
  assert.match(String(saved), /variable rain /);
});

pageTest("the probabilities in view are saved as CSV, unless the evidence is impossible", network, async (page) => {
  await press(page, "Try the Asia network");
  await observe(page, 1, 0);
  const saved = String(await download(page, "Save probabilities"));
  assert.match(saved, /^variable,state,probability,observed,cautions\n/);
  assert.match(saved, /\ntub,yes,1,true,made up\n.*\nxray,yes,0\.9(8|79999)\d*,false,made up\n/s);
  await press(page, "Other exports");
  await page.getByLabel("Format").selectOption("CSV of probabilities");
  assert.equal(String(await download(page, "Download")), saved);
  await observe(page, 5, 1);
  assert.ok(await page.getByRole("button", { name: "Save probabilities" }).isDisabled());
});

pageTest("names that BIF cannot hold come back when the saved file is opened", async (page) => {
  const bif = "variable 体重 { type discrete [2] { 軽い, 重い }; } probability (体重) { table 0.25, 0.75; }";
  await drop(page, [file("weight.bif", bif)]);
  const saved = await download(page, "Save as BIF");
  await press(page, "New");
  await drop(page, [file("network.bif", saved)]);
  assert.match(await part(page, "node 0").textContent(), /^体重\n軽い 25\.0%, 重い 75\.0%/);
});

pageTest("hostile names stay text in the page and in the saved figures", async (page) => {
  const name = "<img src=x onerror=a>";
  const bif = `network n {} variable "${name}" { type discrete [2] { a, b }; } probability ("${name}") { table 1, 0; }`;
  await drop(page, [file("odd.bif", bif)]);
  assert.ok((await part(page, "node 0").textContent()).includes(name));
  assert.equal(await page.locator("main img").count(), 0);
  assert.match(String(await download(page, "Save as SVG")), /^<svg .*&lt;img src=x/s);
  const png = await download(page, "Save as PNG");
  assert.equal(png.toString("latin1", 1, 4), "PNG");
  assert.ok(png.readUInt32BE(16) > 400 && png.length > 3000);
});

pageTest("simulated rows go to Discovery, and its graph comes back fitted", network, async (page) => {
  await press(page, "Try the Asia network");
  await press(page, "Learn from the rows");
  assert.match(page.url(), /#discovery/);
  await page.getByRole("button", { name: /^Use (this|as a) network/ }).click();
  await page.getByText("Fitted to 1000 simulated rows").waitFor();
  await idle(page);
  const { marginals } = await shown(page, "--study", "network");
  assert.ok(Math.abs(marginals.smoke.yes - 0.5) < 0.05);
});

pageTest("the page and the command agree on Alarm", needsCorpus, async (page) => {
  const alarm = corpus("discovery/networks/alarm.bif");
  await drop(page, [alarm]);
  await page.getByLabel("Variable", { exact: true }).selectOption("BP");
  await page.getByRole("group", { name: "States" }).getByRole("button", { name: /^LOW/ }).click();
  await idle(page);
  assert.deepEqual(await shown(page), JSON.parse(stemma("query", alarm, "--given", "BP=LOW", "--json")));
  assert.equal(String(await download(page, "Save as CSV")), stemma("simulate", alarm, "--rows", "1000", "--seed", "0"));
});
