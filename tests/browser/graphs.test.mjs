// A discovery's graph, the network that is fitted to it, and what happens to both as the work goes on.
import assert from "node:assert/strict";
import { choose, download, drop, file, idle, pageTest, press, showView, type } from "./support.mjs";

const rows = (text, count) => `${text}\n`.repeat(count);
const pair = `smoke,cough\n${rows("y,y", 60)}${rows("n,n", 60)}${rows("y,n\nn,y", 10)}${rows("98,y\n99,n", 2)}`;
const outdated = (page) => page.getByText("This network is outdated");

pageTest("one open link is compared and fitted as drawn, and its network is outdated by a belief", async (page) => {
  await drop(page, [file("pair.csv", pair), file("truth.csv", "parent,child\nsmoke,cough\n")]);
  await press(page, "Columns");
  await type(page, "Missing in every column", "97; 98; 99");
  await page.getByText("4 missing cells").waitFor();
  await page.getByText('No cell is "97"').waitFor();
  await choose(page, "Rows with a missing cell", "Leave out");
  await press(page, "Graph");
  await page.getByText("0 true, 1 found without a direction, 0 reversed, 0 false and 0 missed").waitFor();

  await press(page, "Presence and direction");
  await page.getByRole("cell", { name: "no arrow" }).waitFor();
  await press(page, "Graph");

  await press(page, "Use this network");
  const note = await page.getByText("was given a direction").innerText();
  const [, parent, child] = note.match(/direction: (\w+) → (\w+)/);
  assert.equal(await outdated(page).count(), 0);
  await showView(page, "Discovery");
  await choose(page, `Edge ${parent} → ${child}`, "Forbidden");

  const saved = await download(page, "Save analysis");
  await press(page, "New");
  await drop(page, [file("saved.json", saved)]);
  await showView(page, "Network");
  await outdated(page).waitFor();
  assert.match(String(await download(page, "Save as SVG")), /outdated/);
  await press(page, "Fit it again");
  assert.equal(await outdated(page).count(), 0);
  assert.match(String(await download(page, "Save as BIF")), new RegExp(`\\( ?${parent} \\| ${child} ?\\)`));
});

pageTest("Asia is explained, and a simulation keeps its rows and seed", { fragment: "#network" }, async (page) => {
  await press(page, "Try the Asia network");
  await page.getByText("Asia is a made-up chest clinic").waitFor();
  await page.locator('[data-part="share 2 0"]').first().dblclick();
  await idle(page);
  await page.getByText("The evidence plays no part").waitFor();
  await type(page, "Rows", "300");
  await type(page, "Seed", "7");
  await press(page, "Learn from the rows");
  await page.getByText("Each row here is a patient").waitFor();
  assert.match(String(await download(page, "Save as SVG")), /simulated/);
  await press(page, "Matrix");
  assert.match(String(await download(page, "Save as SVG")), /simulated/);
  await showView(page, "Network");
  // The view that is being left has a seed too.
  await page.getByRole("button", { name: "Learn from the rows" }).waitFor();
  const values = ["Rows", "Seed"].map((label) => page.getByLabel(label, { exact: true }).inputValue());
  assert.deepEqual(await Promise.all(values), ["300", "7"]);
});
