import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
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
  root,
  shown,
  showView,
  stemma,
} from "./support.mjs";

const demo = (name) => join(root, "demos/library", name);
const rows = (page, name) => page.getByRole("table", { name, exact: true }).locator("tbody tr").allInnerTexts();

pageTest("the demo says that it is made up, and answers with its reasons", async (page) => {
  await showView(page, "Tasks");
  await press(page, "Try a made-up library");
  await page.getByText("This demo is made up").waitFor();
  await press(page, "invoice-viewer.json");
  assert.match((await rows(page, "Families"))[0], /^Magpie/);
  assert.match((await rows(page, "Inferred tasks")).join(), /sendPwdInfo\s+\(likely\)/);
  assert.match((await rows(page, "Attributes behind the answer")).join(), /mutex:shiny-things/);
  assert.deepEqual(await rows(page, "Stated tasks"), [
    "T1555.003 Credentials from Password Stores: Credentials from Web Browsers",
  ]);
  await assertAccessible(page);
  await press(page, "driver-update.json");
  await page.getByText("unlike anything in the library").waitFor();
  assert.deepEqual([await rows(page, "Inferred tasks"), await rows(page, "Families")], [[], []]);
});

pageTest("a correction is learned at once, and can be undone", async (page) => {
  await drop(page, [demo("samples.jsonl"), demo("tasks.csv"), demo("driver-update.json")]);
  await press(page, "Add to the library…");
  await page.getByLabel("Family", { exact: true }).fill("Shrike");
  await assertAccessible(page);
  await press(page, "Add to the library");
  await page.getByText("No tasks are listed for Shrike").waitFor();

  await press(page, "Library");
  await press(page, "Edit tasks of Shrike");
  await page.getByLabel("enumFiles").check();
  await page.getByLabel("Find or add a task").fill("encryptsFiles");
  await press(page, "Add “encryptsFiles”");
  await press(page, "Keep these tasks");
  await assertAccessible(page);

  await drop(page, [file("again.json", readFileSync(demo("driver-update.json")))]);
  const [answer] = (await shown(page)).samples;
  assert.ok(!answer.unfamiliar && answer.tasks.encryptsFiles > 0.6 && answer.tasks.enumFiles > 0.6);
  for (let step = 0; step < 3; step++) await press(page, "Undo");
  assert.ok((await shown(page)).samples[0].unfamiliar);
});

pageTest("a report alone shows its attributes and what it states", async (page) => {
  await drop(page, [demo("driver-update.json")]);
  assert.deepEqual(await rows(page, "Stated tasks"), ["T1486 Data Encrypted for Impact"]);
  await press(page, "Show");
  await page.getByLabel("Find an attribute").fill("mutex");
  assert.deepEqual(await rows(page, "Attributes"), ["mutex:thorn"]);
  await drop(page, [file("status.json", '{"id":"1","status":"pending"}')]);
  assert.match((await alerts(page)).join(), /status\.json: this is only a status record/);
  assert.equal((await rows(page, "Stated tasks")).length, 1);
});

pageTest("the page evaluates as the command does, and shows it again from a file", async (page) => {
  await drop(page, [demo("samples.jsonl"), demo("tasks.csv")]);
  await press(page, "Evaluation");
  await page.getByLabel("Leave out").selectOption({ label: "A whole family" });
  await press(page, "Evaluate");
  const scores = await rows(page, "Scores");
  assert.equal(scores.length, 6);
  await assertAccessible(page);
  const words = ["--library", demo("samples.jsonl"), "--tasks", demo("tasks.csv"), "--protocol", "leave-family-out"];
  assert.deepEqual((await shown(page)).scores, JSON.parse(stemma("evaluate", ...words, "--json")).scores);

  const saved = await download(page, "Save analysis");
  await page.reload();
  await idle(page);
  await drop(page, [file("saved.json", saved)]);
  assert.deepEqual(await rows(page, "Scores"), scores);
});

pageTest("a test on later samples needs no tasks, gets scores with them, and is saved", async (page) => {
  await drop(page, [demo("samples.jsonl")]);
  await press(page, "Evaluation");
  await page.getByLabel("Leave out").selectOption({ label: "The future" });
  await press(page, "Evaluate");
  const cuts = await rows(page, "Cuts in time");
  const native = JSON.parse(stemma("evaluate", "--library", demo("samples.jsonl"), "--protocol", "time", "--json"));
  assert.ok(cuts.length > 0);
  assert.deepEqual((await shown(page)).cuts, native.cuts);
  await page.getByText("only families are judged").waitFor();
  await assertAccessible(page);

  await drop(page, [demo("tasks.csv")]);
  await press(page, "Evaluation");
  await press(page, "Evaluate");
  assert.equal((await rows(page, "Scores")).length, 6);
  const [saved, last] = [await download(page, "Save analysis"), await rows(page, "Cuts in time")];
  await page.reload();
  await idle(page);
  await drop(page, [file("saved.json", saved)]);
  assert.deepEqual(await rows(page, "Cuts in time"), last);
});

pageTest("a line of a real library gets the command's answer from both stages", needsCorpus, async (page) => {
  const [library, tasks] = [corpus("tasks/mlran/samples.jsonl"), corpus("tasks/mlran/tasks.csv")];
  await drop(page, [library, tasks]);
  await drop(page, [file("new.jsonl", readFileSync(library, "utf8").split("\n")[0])]);
  await page.getByLabel("Model").selectOption({ label: "Instance-based" });
  await press(page, "Run");
  assert.match((await rows(page, "Families"))[0], /^wannacry/);
  const native = stemma("identify", library, "--library", library, "--tasks", tasks, "--model", "instance", "--json");
  assert.deepEqual((await shown(page)).samples[0].tasks, JSON.parse(native).samples[0].tasks);
});
