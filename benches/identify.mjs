// Task identification in the page: loading and answering at growing sizes of library, a large report, and
// leave-one-out on mlran. The peer is a plain nearest-neighbour search in this process, on the same library.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attributes, below, FAMILIES } from "./library.mjs";
import { drop, launch, measure, openPage, press } from "./page.mjs";

const ANSWERS = 9;
const folder = mkdtempSync(join(tmpdir(), "stemma-bench-"));
const browser = await launch();

/**
 * @param {string} name
 * @param {string} text
 */
function written(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** @param {number[]} values */
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;
/** @param {number} bytes */
const megabytes = (bytes) => Math.round(bytes / 2 ** 20);

/** @param {number} size */
async function library(size) {
  const samples = Array.from({ length: size }, (_, id) => ({
    id: `s${id}`,
    family: `f${id % FAMILIES}`,
    attributes: attributes(id % FAMILIES),
  }));
  const tasks = Array.from({ length: FAMILIES * 10 }, (_, row) => `f${row % FAMILIES},t${below(60)}`);
  const files = [
    written("library.jsonl", samples.map((sample) => JSON.stringify(sample)).join("\n")),
    written("tasks.csv", ["family,task", ...tasks].join("\n")),
  ];
  const page = await openPage(browser);
  /** @param {string[]} known */
  const ask = (known) => drop(page, [written(`new${below(1e9)}.jsonl`, JSON.stringify({ attributes: known }))]);
  const load = await measure(page, async () => {
    await drop(page, files);
    await ask(attributes(0));
    await press(page, "Run");
  });

  const sets = samples.map((sample) => new Set(sample.attributes));
  /** @type {{page: number[], peer: number[]}} */
  const times = { page: [], peer: [] };
  let bytes = load.bytes;
  for (let family = 1; family <= ANSWERS; family++) {
    const query = attributes(family);
    await press(page, "Remove");
    await ask(query);
    const answer = await measure(page, () => press(page, "Run"));
    times.page.push(answer.seconds * 1000);
    bytes = answer.bytes;

    const start = performance.now();
    const shared = sets.map((set) => query.reduce((count, attribute) => count + Number(set.has(attribute)), 0));
    const nearest = samples[shared.indexOf(Math.max(...shared))];
    times.peer.push(performance.now() - start);
    const found = await page.getByRole("table", { name: "Families", exact: true }).locator("td").first().innerText();
    if (found !== nearest?.family) throw new Error(`the page says ${found}, and the peer ${nearest?.family}`);
  }
  await page.context().close();
  return {
    samples: size,
    "load, s": load.seconds.toFixed(1),
    "longest stall, ms": Math.round(load.stall),
    "answer, ms": Math.round(median(times.page)),
    "answer / peer": (median(times.page) / median(times.peer)).toFixed(2),
    "workers, MB": megabytes(bytes),
  };
}

async function largeReport() {
  const call = () =>
    JSON.stringify({
      thread_id: `${below(4)}`,
      api: `Function${below(200)}`,
      arguments: [{ name: "Buffer", value: "x".repeat(180) }],
    });
  const calls = Array.from({ length: 1_020_000 }, call).join();
  const report = `{"behavior":{"processes":[{"calls":[${calls}]}]}}`;
  const page = await openPage(browser);
  const path = written("report.json", report);
  const { seconds, bytes } = await measure(page, () => drop(page, [path]));
  await page.getByText("All its attributes").waitFor();
  await page.context().close();
  console.log(`A report of ${megabytes(report.length)} MB: ${seconds.toFixed(1)} s, ${megabytes(bytes)} MB in workers`);
}

/** @param {string} corpus */
async function leaveOneOut(corpus) {
  const page = await openPage(browser);
  await drop(page, [join(corpus, "tasks/mlran/samples.jsonl"), join(corpus, "tasks/mlran/tasks.csv")]);
  await press(page, "Evaluation");
  await page.getByRole("checkbox", { name: "Calibrated" }).uncheck();
  await page.getByRole("checkbox", { name: "Learning curve" }).uncheck();
  const { seconds } = await measure(page, () => press(page, "Evaluate"));
  await page.getByRole("table", { name: "Scores" }).waitFor();
  console.log(`Leave-one-out of the paper's four models on mlran: ${seconds.toFixed(1)} s`);
}

try {
  const rows = [];
  for (const size of [5_000, 10_000, 20_000]) rows.push(await library(size));
  console.table(rows);
  await largeReport();
  if (process.env.STEMMA_CORPUS) await leaveOneOut(process.env.STEMMA_CORPUS);
  else console.log("Leave-one-out on mlran is skipped: STEMMA_CORPUS is unset");
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
