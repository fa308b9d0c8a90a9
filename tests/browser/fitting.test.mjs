// Narrow windows and long names: every control stays within reach.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { flows } from "./flows.mjs";
import { assertAccessible, download, drop, file, holdJob, idle, pageTest, press, root, showView } from "./support.mjs";

const phone = { context: { viewport: { width: 390, height: 844 } } };
const laptop = { context: { viewport: { width: 1366, height: 768 } } };

const questions = [
  "In the past twelve months, how often have you felt that you could not cope with all that you had to do at work?",
  "In the past twelve months, how often have you had trouble falling asleep on nights before you had to be at work?",
  "What_is_the_highest_level_of_education_that_you_have_completed_including_any_vocational_training",
];
const answers = (row) =>
  [row % 2, row % 10 === 0 ? 1 : row % 2, row % 14 === 0 ? 1 : row % 2].map((no) => (no ? "no" : "yes"));
const survey = file(
  "Staff_survey_of_wellbeing_and_working_conditions_second_wave_final.csv",
  [questions.map((question) => `"${question}"`), ...Array.from({ length: 200 }, (_, row) => answers(row))].join("\n"),
);

const choice = (page, name) => page.getByRole("combobox", { name, exact: true });

/** A table or a figure may scroll within its own frame, but the page, a dialog and a side panel may not. */
async function assertFits(page, where) {
  const wide = await page.evaluate(() => {
    for (const details of document.querySelectorAll("details")) details.open = true;
    const frames = [...document.querySelectorAll("html, dialog, .beside, .messages")];
    return frames
      .filter((frame) => frame.scrollWidth > frame.clientWidth)
      .map((it) => `${it.tagName} ${it.scrollWidth}`);
  });
  assert.deepEqual(wide, [], where);
}

/** Visits every tab, and those within it, but for the rows of tabs in `passed`. */
async function assertTabsFit(page, where, passed = []) {
  await assertFits(page, where);
  const rows = await page.locator(".tabs").evaluateAll((rows) => rows.map((row) => row.ariaLabel));
  for (const row of rows.filter((row) => !passed.includes(row)).reverse()) {
    for (const tab of await page.locator(`.tabs[aria-label="${row}"] > button`).all()) {
      await tab.click();
      await idle(page);
      await assertTabsFit(page, `${where}, ${await tab.innerText()}`, rows);
    }
  }
}

async function assertDialogFits(page, name) {
  await page.getByRole("button", { name }).first().click();
  await page.getByRole("dialog").waitFor();
  await idle(page);
  await assertFits(page, String(name));
  await page.keyboard.press("Escape");
}

pageTest("on a phone, the first screen, the empty views and the lessons fit", phone, async (page) => {
  await assertFits(page, "Home");
  for (const view of ["Lineage", "Search", "Tasks", "Discovery", "Network", "Lessons"]) {
    await showView(page, view);
    await page.locator("nav [aria-current]", { hasText: view }).waitFor();
    await assertTabsFit(page, view);
  }
});

pageTest("on a phone, a lineage, its details and the header's dialogs fit", phone, async (page) => {
  await press(page, "Try a real family");
  await assertTabsFit(page, "Lineage");
  await press(page, "History");
  await page.locator("main [role=row] button").nth(3).click();
  await idle(page);
  await assertDialogFits(page, "Instructions");
  await assertTabsFit(page, "A version", ["Views"]);
  for (const name of ["Export for sharing", "Other exports", /^Notes$/, "Autosave"]) await assertDialogFits(page, name);
});

pageTest("on a phone, answers, a library and its editors fit", phone, async (page) => {
  await flows.identify(page);
  await drop(page, [
    file(`${"0123456789abcdef".repeat(4)}.exe`, readFileSync(join(root, "tests/fixtures/programs/native/mingw.exe"))),
  ]);
  await press(page, "Evaluation");
  await press(page, "Evaluate");
  await assertTabsFit(page, "Tasks");
  await press(page, "Library");
  for (const name of [/^Edit tasks of/, /^Edit:/]) await assertDialogFits(page, name);
});

pageTest("on a phone, a survey fits while it runs, as a network, and as a shared copy", phone, async (page) => {
  await drop(page, [survey]);
  await choice(page, "Order").selectOption({ index: 1 });
  await idle(page);
  await assertTabsFit(page, "Discovery");
  await press(page, "Columns");
  await assertDialogFits(page, questions[2]);

  const release = await holdJob(page, "discover", () => choice(page, "Order").selectOption({ index: 2 }));
  await page.getByText("a new result is on its way").waitFor();
  await assertFits(page, "Running");
  await release();
  await idle(page);

  await press(page, "Graph");
  await page.getByRole("button", { name: /^Use (this|as a) network/ }).click();
  await choice(page, "Variable").selectOption(questions[2]);
  await page.getByRole("group", { name: "States" }).getByRole("button").first().click();
  await idle(page);
  await assertFits(page, "Network");

  await press(page, "Export for sharing");
  await drop(page, [file("shared.json", await download(page, "Download"))]);
  await page.getByText("Shared copy, read-only").waitFor();
  await assertFits(page, "Shared");
});

pageTest("with questions for headers, a belief is stated without scrolling", laptop, async (page) => {
  await drop(page, [survey]);
  await press(page, "Run");
  for (const name of ["Order", "Edge A → B", "Edge B → A"]) {
    const { y, height } = await choice(page, name).boundingBox();
    assert.ok(y + height <= page.viewportSize().height, `${name} ends at ${y + height}`);
  }
  const card = page.locator(".card", { hasText: "A pair" }).first();
  assert.deepEqual(await card.locator(".field small").allInnerTexts(), questions.slice(0, 2));
  await choice(page, "Order").selectOption("B must come first");
  await idle(page);
  await press(page, "Beliefs");
  assert.ok(String(await download(page, "Export as CSV")).includes(`before,"${questions[1]}","${questions[0]}"`));

  const chips = page.locator(".chip");
  assert.equal(new Set(await chips.allInnerTexts()).size, 3);
  assert.ok(await chips.evaluateAll((chips) => chips.every((chip) => chip.scrollWidth <= chip.clientWidth)));
  await assertAccessible(page);
});

pageTest("with questions for names, a conditional table shows its probabilities", laptop, async (page) => {
  await drop(page, [survey]);
  await press(page, "Run");
  await choice(page, "Edge A → B").selectOption("Required");
  await choice(page, "First variable, A").selectOption(questions[2]);
  await choice(page, "Edge A → B").selectOption("Required");
  await idle(page);
  await press(page, "Graph");
  await page.getByRole("button", { name: /^Use (this|as a) network/ }).click();
  await choice(page, "Variable").selectOption(questions[1]);
  const table = page.getByRole("group", { name: `The table of ${questions[1]}` });
  assert.equal(await table.getByRole("columnheader").count(), 4);
  assert.ok(await table.evaluate((frame) => frame.scrollWidth <= frame.clientWidth));
});
