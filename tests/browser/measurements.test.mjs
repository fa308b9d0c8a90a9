// Measurements, counts and undirected links in the discover view.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { alerts, assertAccessible, choose, drop, file, idle, pageTest, press, shown, type } from "./support.mjs";

/** Noise that is the same on every run, and independent between columns. */
const noise = (row, column) => {
  const bytes = createHash("sha256").update(`${row},${column}`).digest().subarray(0, 4);
  return bytes.reduce((sum, byte) => sum + byte / 127.5 - 1, 0);
};

/** age → weight → pressure, with decimal commas, and 999 for two ages that are not known. */
const clinic = file(
  "clinic.csv",
  `age;weight;pressure\n${Array.from({ length: 600 }, (_, row) => {
    const age = 50 + 9 * noise(row, 1);
    const weight = 0.6 * age + 5 * noise(row, 2);
    const numbers = [row % 300 === 7 ? 999 : age, weight, 2 * weight + 9 * noise(row, 3)];
    return numbers.map((number) => number.toFixed(1).replace(".", ",")).join(";");
  }).join("\n")}`,
);

const links = async (page) => (await shown(page)).links.map((link) => [link.from, link.to].sort().join()).sort();

pageTest("measurements are scored as they are, and a network says that it binned them", async (page) => {
  await drop(page, [clinic]);
  await press(page, "Columns");
  await page.getByText("Scored as measurements: age, weight, pressure.").waitFor();
  await press(page, "age");
  await assertAccessible(page);
  await page.getByRole("checkbox", { name: "999 (2)" }).check();
  await press(page, "Mark the ticked as missing");
  await press(page, "Close");
  await page.getByText("Kept 2 rows with 2 missing cells").waitFor();
  assert.deepEqual(await links(page), ["age,weight", "pressure,weight"]);

  await press(page, "Graph");
  await page.getByText("either direction", { exact: true }).first().waitFor();
  assert.equal(await page.getByText("hold a cycle").count(), 0);
  await drop(page, [file("truth.csv", "parent,child\nage,weight\nweight,pressure\n")]);
  await page.getByText(/Against the known graph: 0 true, 2 found without a direction, 0 reversed/).waitFor();
  await page.getByLabel("As an equivalence class").check();
  await page.getByText(/Against the known graph: 2 true, 0 reversed/).waitFor();
  await press(page, "Use this network");
  await page.getByText(/each measurement was cut into 3 bins/).waitFor();
});

pageTest("bins come with a score that needs them, and cuts outlast Drop and other bins", async (page) => {
  await drop(page, [clinic]);
  await press(page, "Columns");
  await page.locator("summary", { hasText: "Score" }).click();
  await choose(page, "Score", "BDeu");
  await page.getByText("Cut into bins: age, weight, pressure.").waitFor();

  await press(page, "weight");
  await choose(page, "Treatment", "Bins at my own cuts");
  await type(page, "Cuts", "");
  await page.getByRole("dialog").getByText("give at least one cut").waitFor();
  await type(page, "Cuts", "30,5");
  await page.getByRole("checkbox", { name: /^≤ 30\.5 / }).waitFor();
  await press(page, "Close");
  for (const isDropped of [true, false]) {
    await page.getByLabel("Drop weight").setChecked(isDropped);
    await idle(page);
  }
  await page.getByText(/^≤ 30\.5: \d+ · > 30\.5/).waitFor();

  await press(page, "pressure");
  await page.getByRole("checkbox", { name: /^≤ / }).check();
  await page.getByRole("checkbox", { name: /^\(/ }).check();
  await press(page, "Merge the ticked");
  await press(page, "Close");
  await type(page, "Bins of a measurement", "5");
  await page.getByText("numbers in 5 bins").waitFor();
  assert.deepEqual(await alerts(page), []);
  assert.equal((await shown(page)).variables.length, 3);
});

pageTest("a table of counts is read as counts, until the user says that it is not", async (page) => {
  await drop(page, [file("counts.csv", "smoker,cough,Freq\nyes,yes,90\nyes,no,30\nno,yes,20\nno,no,160\n")]);
  await page.getByText("Read as the number of times that each row was observed: Freq.").waitFor();
  assert.deepEqual([(await shown(page)).rows, await links(page)], [300, ["cough,smoker"]]);
  await press(page, "Columns");
  await press(page, "Freq");
  await choose(page, "Treatment", "Each value is a state");
  await press(page, "Close");
  assert.equal((await shown(page)).rows, 4);
});

pageTest("a code for missing cells is pointed out, and one click marks it", async (page) => {
  await drop(page, [clinic]);
  await page.getByText("999 looks like a code for a missing cell in age.").waitFor();
  await assertAccessible(page);
  await press(page, "Mark it as missing");
  await page.getByText("Kept 2 rows with 2 missing cells").waitFor();
  assert.equal(await page.getByText("looks like a code").count(), 0);
});

pageTest("rating words are an ordered scale, and many columns take one order at once", async (page) => {
  const step = (words, value) => words[Number(value > -0.5) + Number(value > 0.5)];
  const rows = Array.from({ length: 300 }, (_, row) => {
    const heat = (column) => step(["cold", "warm", "hot"], noise(row, 1) + noise(row, column));
    return [heat(2), heat(3), step(["never", "sometimes", "often"], noise(row, 4))].join();
  });
  await drop(page, [file("survey.csv", `q1,q2,sport\n${rows.join("\n")}`)]);
  await press(page, "Columns");
  await page.getByText(/^never: \d+ < sometimes: \d+ < often: \d+$/).waitFor();
  await type(page, "Find a column", "q");
  await press(page, "Set the 2 listed");
  await type(page, "Order, from the lowest", "cold, warm, hot");
  await assertAccessible(page);
  await press(page, "Apply to them all");
  await page.getByText("Read as ordered scales: q1, q2, sport.").waitFor();
  assert.equal(await page.getByText(/^cold: \d+ < warm: \d+ < hot: \d+$/).count(), 2);
  assert.deepEqual(await links(page), ["q1,q2"]);
});
