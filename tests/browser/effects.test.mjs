// What follows a graph: sizes, questions, effects and interventions.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  alerts,
  assertAccessible,
  choose,
  download,
  drop,
  file,
  idle,
  pageTest,
  press,
  root,
  scratch,
  shown,
  stemma,
  type,
} from "./support.mjs";

/** The dose lowers the pain by 2 a unit, and age raises both. */
function trial() {
  let state = 1;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const noise = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const rows = Array.from({ length: 600 }, () => {
    const age = 50 + 10 * noise();
    const dose = age / 10 + noise();
    return [age, dose, age / 2 - 2 * dose + noise()].map((value) => value.toFixed(2)).join(",");
  });
  return file("trial.csv", `age,dose,pain\n${rows.join("\n")}\n`);
}

const answer = (page) => page.locator(".effect-answer").innerText();

pageTest("answers settle an effect, which the command gives too, also from the saved file", async (page) => {
  await drop(page, [trial()]);
  await press(page, "Set a variable");
  await choose(page, "Effect on", "pain");
  await choose(page, "Set", "dose");
  await page.getByText("hangs on a direction that is open").waitFor();

  await press(page, "Graph");
  await assertAccessible(page);
  const known = page.getByRole("button", { name: /^(age before dose|age before pain|dose before pain)$/ });
  while ((await known.count()) > 0) {
    await known.first().click();
    await idle(page);
  }
  await page.getByText("pain falls as dose rises").waitFor();
  await page.getByText("pain by dose").first().waitFor({ state: "attached" });

  await press(page, "Set a variable");
  await type(page, "From", "4");
  await type(page, "To", "6");
  const settled = await answer(page);
  assert.match(settled, /^Setting dose to 6 in place of 4 changes the mean of pain by -(3\.[89]|4\.[01])/);
  await assertAccessible(page);
  const path = join(scratch, "trial.json");
  writeFileSync(path, await download(page, "Save analysis"));
  const printed = stemma("effect", path, "--of", "dose", "--on", "pain", "--from", "4", "--to", "6");
  assert.equal(printed.split("\n").slice(0, 2).join(" "), settled);

  await type(page, "To", "99");
  assert.match((await alerts(page)).join(), /the range of its rows/);
  await type(page, "To", "6");
  await press(page, "Undo");
  await page.getByText("hangs on a direction that is open").waitFor();
  await drop(page, [path]);
  await press(page, "Set a variable");
  await choose(page, "Effect on", "pain");
  await choose(page, "Set", "dose");
  assert.match(await answer(page), /in 100% of the graphs/);
});

pageTest("setting a variable leaves its causes alone", { fragment: "#network" }, async (page) => {
  const smoking = async () => (await shown(page)).marginals.smoke.yes;
  await press(page, "Try the Asia network");
  await choose(page, "A click", "Sets a state");
  await page.locator('[data-part="share 3 0"]').first().click();
  await idle(page);
  assert.deepEqual((await shown(page)).interventions, { lung: "yes" });
  assert.ok(Math.abs((await smoking()) - 0.5) < 1e-12);
  assert.equal(await page.locator('[data-part="edge 2 3"]').count(), 0);
  await choose(page, "A click", "Sees a state");
  await page.locator('[data-part="share 3 0"]').first().click();
  await idle(page);
  assert.ok((await smoking()) > 0.9);
  await press(page, "Undo");
  await press(page, "Remove set lung = yes");
  assert.deepEqual((await shown(page)).interventions, {});
});

pageTest("the sixth lesson asks, and then sets seeing beside doing", { fragment: "#lessons/6" }, async (page) => {
  await press(page, "smoke before lung");
  assert.match(page.url(), /answers=smoke:lung/);
  await page.getByText("You said: smoke before lung.").waitFor();
  await assertAccessible(page);
  await press(page, "Next →");
  const smoking = (side) => page.getByRole("region", { name: side }).locator('[data-part="node 2"]').textContent();
  assert.match(await smoking("Seeing"), /yes 66\.7%/);
  assert.match(await smoking("Doing"), /yes 50\.0%/);
});

pageTest("a Stata file is read with its labels", async (page) => {
  await drop(page, [file("survey.dta", readFileSync(join(root, "tests/fixtures/inputs/survey-118.dta")))]);
  await press(page, "Columns");
  await page.getByText("Zürich").first().waitFor();
});
