// The discover view: tables, beliefs and results, as a user meets them.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  alerts,
  assertAccessible,
  choose,
  corpus,
  download,
  drop,
  file,
  idle,
  needsCorpus,
  pageTest,
  press,
  run,
  scratch,
  shown,
  stemma,
  type,
} from "./support.mjs";

const probability = (result, from, to) =>
  result.edges.find((edge) => edge.from === from && edge.to === to)?.probability ?? 0;

async function assertExpected(page, name) {
  await press(page, "Run");
  const result = await shown(page);
  const lines = readFileSync(corpus(`discovery/expected/${name}.csv`), "utf8")
    .trim()
    .split(/\r?\n/);
  const [[, ...children], ...rows] = lines.map((line) => line.split(","));
  for (const [parent, ...expected] of rows) {
    for (const [index, child] of children.entries()) {
      const gap = Math.abs(probability(result, parent, child) - Number(expected[index]));
      assert.ok(gap < 1e-5, `${name}: ${parent} → ${child} is off by ${gap}`);
    }
  }
}

/** Two columns that copy each other, and a third that copies them with a few errors. */
const copies = file("copies.csv", `a,b,c\n${"x,x,x\ny,y,y\n".repeat(40)}${"x,x,y\ny,y,x\n".repeat(4)}`);

pageTest("Asia gives the expected posteriors under every prior", needsCorpus, async (page) => {
  await drop(page, [corpus("discovery/tables/asia-1000.csv")]);
  await assertExpected(page, "asia-1000");
  await page.locator("summary", { hasText: "Score" }).click();
  await choose(page, "Prior on parent sets", "Each set alike");
  await assertExpected(page, "asia-1000.uniform");
  await press(page, "Undo");
  await choose(page, "Score", "K2");
  await assertExpected(page, "asia-1000.k2");
  await press(page, "Undo");

  await drop(page, [corpus("discovery/priors/asia-domain.csv")]);
  await assertExpected(page, "asia-1000.domain");
  await drop(page, [corpus("discovery/priors/asia-mixed.csv")]);
  await type(page, "λ", "2");
  await type(page, "λ′", "3");
  await assertExpected(page, "asia-1000.mixed");
  await drop(page, [corpus("discovery/priors/asia-backwards.csv")]);
  await type(page, "λ", "1000");
  await assertExpected(page, "asia-1000.backwards");
});

pageTest("larger tables give the expected posteriors", needsCorpus, async (page) => {
  for (const name of ["sachs-1000", "child-1000", "insurance22-1000"]) {
    await drop(page, [corpus(`discovery/tables/${name}.csv`)]);
    await assertExpected(page, name);
  }
});

pageTest("one click shows Asia, and every view of it is accessible", async (page) => {
  await press(page, "Try Asia");
  assert.ok(probability(await shown(page), "smoke", "lung") > 0.8);
  await page.getByText("not proof of cause").waitFor();
  await page.getByText(/Against the known graph: \d true/).waitFor();
  for (const view of ["Matrix", "Presence and direction", "Columns", "Beliefs", "Effect of beliefs", "Graph"]) {
    await press(page, view);
    await assertAccessible(page);
  }
  const result = await shown(page);
  assert.equal(result.sweep.length, 10);
  assert.ok(probability(result.without_beliefs, "smoke", "lung") < probability(result, "smoke", "lung"));
  await press(page, "Use this network");
  assert.equal(await page.getByRole("heading", { level: 1 }).innerText(), "Network");
});

pageTest("tiers are set by dragging and by keys, and a contradiction is refused", async (page) => {
  await drop(page, [copies]);
  await press(page, "Beliefs");
  const chip = (name) => page.getByRole("button", { name, exact: true });
  await chip("b").dragTo(page.getByRole("group", { name: "Tier 1" }));
  await chip("a").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await idle(page);
  assert.equal((await download(page, "Export tiers")).toString(), "variable,tier\nb,1\na,2\n");
  const soft = await shown(page);
  assert.ok(probability(soft, "b", "a") > 0.8 && probability(soft, "a", "b") > 0.01);

  await page.getByLabel("Hard tiers").check();
  await idle(page);
  assert.equal(probability(await shown(page), "a", "b"), 0);
  await choose(page, "Edge a → b", "Required");
  assert.match((await alerts(page)).join(), /cycle: (a → b → a|b → a → b)/);
  await press(page, "Undo");
  assert.deepEqual((await shown(page)).edges, soft.edges);
});

pageTest("a belief about a pair shows its odds and moves the graph without Run", async (page) => {
  await drop(page, [copies]);
  await choose(page, "Order", "b likely comes first");
  await type(page, "Belief in b before a", "1");
  await page.getByText("Odds: 7.4 to 1").waitFor();
  const result = await shown(page);
  assert.ok(probability(result, "b", "a") > 5 * probability(result, "a", "b"));
  await drop(page, [file("priors.csv", "kind,from,to,belief\norder,a,bb,1\n")]);
  assert.match((await alerts(page)).join(), /priors\.csv: line 2: .* did you mean "b"/);
  assert.deepEqual(await shown(page), result);
});

pageTest("a messy table is put right in its preview, and gives what the command gives", async (page) => {
  const row = (index) =>
    `${index + 1};${["Yes", "yes ", "no", "no"][index % 4]};${index === 7 ? "refused" : `${(index % 4) * 10 + (index % 7)},5`};${[1, 2, 3, 99, 1][index % 5]}`;
  const text = `Wave 2\n\n;smokes;weight;visits\n${Array.from({ length: 80 }, (_, index) => row(index)).join("\r\n")}`;
  await drop(page, [file("survey.csv", text)]);
  assert.match((await alerts(page)).join(), /survey\.csv: column "weight": "refused" on line 11/);
  await page.getByText("set aside: an identifier").waitFor();

  await type(page, "Missing in every column", "99, refused");
  await press(page, "visits");
  await assertAccessible(page);
  await page.getByRole("checkbox", { name: "2 (16)" }).check();
  await page.getByRole("checkbox", { name: "3 (16)" }).check();
  await press(page, "Merge the ticked");
  await press(page, "Close");
  await page.getByText("Kept 17 rows with 17 missing cells").waitFor();
  await press(page, "Run");

  const path = join(scratch, "survey.csv");
  writeFileSync(path, text);
  const command = JSON.parse(stemma("discover", path, "--missing", "99,refused", "--merge", "visits=2,3", "--json"));
  const result = await shown(page);
  assert.deepEqual(result.notes, command.notes);
  for (const { from, to, probability: expected } of command.edges) {
    assert.ok(Math.abs(probability(result, from, to) - expected) < 1e-5);
  }

  await drop(page, [file("cut.csv", text.slice(0, -8))]);
  assert.match((await alerts(page)).join(), /cut\.csv: line 83/);
  assert.deepEqual(await shown(page), result);
});

pageTest("a long run waits for Run, fills in live, and can be stopped and kept", needsCorpus, async (page) => {
  await drop(page, [corpus("discovery/tables/andes-1000.csv")]);
  await page.getByText(/Press Run to start, by the order-mcmc method\. Expect/).waitFor();
  await page.locator("summary", { hasText: "Sampling" }).click();
  await type(page, "Error to reach", "0");
  await run(page);
  await page.getByRole("button", { name: "Stop and keep this" }).click({ timeout: 300_000 });
  await idle(page);
  await page.getByText(/^Not converged/).waitFor();
  const result = await shown(page);
  assert.ok(!result.converged && result.edges.some((edge) => edge.error > 0));
  const [, ...named] = (await page.getByText(/^Not converged/).innerText()).match(/largest for (\S+) and (\S+);/);
  const largest = (edges) => Math.max(...edges.map((edge) => edge.error));
  const between = result.edges.filter((edge) => named.includes(edge.from) && named.includes(edge.to));
  assert.equal(largest(between), largest(result.edges));
});
