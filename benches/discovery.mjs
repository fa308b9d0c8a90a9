// Discovery in the page and in the command, beside its peers run natively.
//
//   scripts/bench discovery [--sumu PYTHON] [--aps BINARY] [--gibby BINARY] [ROW...]
//
// PYTHON has sumu installed, and the binaries are sumu's APS and Gibby. A peer that is not given is left out.
// STEMMA_CORPUS holds the tables, and GNU time measures native memory. The wide tables need a python3 with NumPy.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { command, download, drop, idle, launch, measure, openPage, press } from "./page.mjs";

/** @typedef {{seconds: number, cpuSeconds?: number, bytes?: number, note?: string}} Cost */
/** @typedef {{from: string, to: string, probability: number}} Edge */
/** @typedef {{method?: string, "burn-in"?: string, samples?: string}} Settings */

const { values: peers, positionals: chosen } = parseArgs({
  options: { sumu: { type: "string" }, aps: { type: "string" }, gibby: { type: "string" } },
  allowPositionals: true,
});
assert(process.env.STEMMA_CORPUS, "set STEMMA_CORPUS to the folder that holds discovery/");
const corpus = resolve(process.env.STEMMA_CORPUS, "discovery");
const folder = mkdtempSync(join(tmpdir(), "stemma-bench-"));

/** Times sumu's compiled scorer alone. Given a second file, it then writes the scores there for APS. */
const SUMU = `
import itertools, math, sys, time
import numpy, sumu
rows = numpy.loadtxt(sys.argv[1], dtype=numpy.int32, skiprows=2)
count = rows.shape[1]
others = [tuple(other for other in range(count) if other != child) for child in range(count)]
start = time.perf_counter()
scorer = sumu.scorer.BDeu(data=rows, ess=1, maxid=4)
for child in range(count):
    # With every variable a candidate, it scores all families and converts none for Python.
    scorer.complement_psets_and_scores(child, {0: others[0], child: others[child]}, 4)
print(time.perf_counter() - start)
for path in sys.argv[2:]:
    with open(path, "w") as out:
        print(count, file=out)
        for child in range(count):
            sets = [parents for size in range(5) for parents in itertools.combinations(others[child], size)]
            print(child, len(sets), file=out)
            for parents in sets:
                score = scorer.local(child, numpy.array(parents, dtype=numpy.int32))
                print(score - math.log(math.comb(count - 1, len(parents))), len(parents), *parents, file=out)
`;

/**
 * Times sumu's sampler with BGe, and prints the share of its graphs that have each edge. Its defaults take several minutes
 * to prepare, so it gets fewer candidate parents and a quarter of its steps.
 */
const GADGET = `
import json, sys, time
import numpy, sumu
rows = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
start = time.perf_counter()
data = sumu.Data((rows - rows.mean(0)) / rows.std(0))
mode = {"name": "normal", "params": {"n_target_chain_iters": 5000}}
options = dict(run_mode=mode, constraints={"K": 10, "d": 2}, mcmc={"n_dags": 1000}, logging={"silent": True})
graphs, _ = sumu.Gadget(data=data, **options).sample()
seconds = time.perf_counter() - start
shares = numpy.zeros((rows.shape[1],) * 2)
for graph in graphs:
    for child, parents in graph:
        shares[list(parents), child] += 1 / len(graphs)
print(json.dumps({"seconds": seconds, "shares": shares.tolist()}))
`;

/** @param {string} name */
const table = (name) => join(corpus, "tables", `${name}.csv`);

/**
 * @param {string} path
 * @param {string | RegExp} separator
 */
const cells = (path, separator = ",") =>
  readFileSync(path, "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(separator));

/**
 * Runs a program in the scratch folder.
 * @param {string} program
 * @param {...string} words
 */
function run(program, ...words) {
  const start = performance.now();
  const { status, stdout, stderr, error } = spawnSync("time", ["-f", "%U %M", resolve(program), ...words], {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: 1 << 29,
  });
  assert.equal(status, 0, `${program} failed: ${error ?? stderr.slice(-500)}`);
  const [cpuSeconds = 0, kilobytes = 0] = stderr.trim().split(/\s/).slice(-2).map(Number);
  return { seconds: (performance.now() - start) / 1000, cpuSeconds, bytes: 1024 * kilobytes, stdout, stderr };
}

/**
 * A table as the peers read it: column numbers, arities, and rows of state numbers.
 * @param {string} path
 */
function numbered(path) {
  const [names = [], ...rows] = cells(path);
  const states = names.map((_, column) => [...new Set(rows.map((row) => row[column]))]);
  const coded = rows.map((row) => row.map((cell, column) => states[column]?.indexOf(cell)));
  const lines = [[...names.keys()], states.map((seen) => seen.length), ...coded];
  writeFileSync(join(folder, "table.dat"), lines.map((line) => `${line.join(" ")}\n`).join(""));
  return "table.dat";
}

/**
 * The directed F1 of the edges of probability 0.5 or more.
 * @param {string} path A table that has its graph beside it, or is named for its network.
 * @param {Edge[]} edges
 */
function f1(path, edges) {
  const named = join(corpus, "truth", `${basename(path).split("-")[0]}.csv`);
  const truth = cells(existsSync(`${path}.truth`) ? `${path}.truth` : named).slice(1);
  const found = new Set(edges.filter((edge) => edge.probability >= 0.5).map((edge) => `${edge.from},${edge.to}`));
  const hits = truth.filter((edge) => found.has(edge.join())).length;
  return `F1 ${((2 * hits) / (found.size + truth.length)).toFixed(3)}`;
}

/**
 * What a result is, and how good. It also checks that the run had the settings it was meant to have.
 * @param {string} path
 * @param {Settings} settings
 * @param {string} json
 */
function summary(path, settings, json) {
  const { method, converged, samples, edges } = JSON.parse(json);
  assert.equal(method, settings.method ?? method);
  assert(samples <= 4 * Number(settings.samples ?? samples));
  return `${method}, ${converged ? "converged" : "not converged"}, ${f1(path, edges)}`;
}

/**
 * @param {string} path
 * @param {Settings} settings
 * @returns {Cost}
 */
function inCommand(path, settings) {
  const options = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const { stdout, stderr, ...cost } = run(command, "discover", path, "--json", ...options);
  return { ...cost, note: `${summary(path, settings, stdout)}. ${stderr.match(/Expect .*/)}` };
}

/**
 * @param {import("./page.mjs").Page} page
 * @param {string | RegExp} label
 * @param {string} text
 */
async function type(page, label, text) {
  const field = page.getByLabel(label, { exact: true });
  await field.fill(text);
  await field.press("Enter");
  await idle(page);
}

/**
 * From the drop to the result on screen, reading the file included.
 * @param {string} path
 * @param {Settings} settings
 * @returns {Promise<Cost>}
 */
async function inPage(path, settings) {
  const page = await openPage(browser);
  // Settings need an open table, and stay for the next. Without any, the first drop is timed, with no code compiled yet.
  if (Object.keys(settings).length > 0) {
    await drop(page, [table("asia-100")]);
    await page.locator("summary", { hasText: "Sampling" }).click();
  }
  if (settings["burn-in"]) await type(page, "Burn-in", settings["burn-in"]);
  if (settings.samples) await type(page, /^Most samples/, settings.samples);
  if (settings.method) {
    const method = page.getByRole("combobox", { name: "Method", exact: true });
    const label = await method.locator("option", { hasText: new RegExp(`^${settings.method}`, "i") }).innerText();
    await method.selectOption({ label });
    await idle(page);
  }
  const { stall, ...cost } = await measure(page, async () => {
    await drop(page, [path]);
    if (await page.getByText(/Press Run to start/).isVisible()) await press(page, "Run");
  });
  writeFileSync(join(folder, "saved.json"), await download(page, "Save analysis"));
  await page.context().close();
  const result = summary(path, settings, run(command, "show", "saved.json", "--json").stdout);
  return { ...cost, note: `${result}, longest stall ${stall || "under 50"} ms` };
}

/**
 * @param {string} path
 * @param {...string} scoresFile
 * @returns {Cost | undefined}
 */
function sumu(path, ...scoresFile) {
  if (!peers.sumu) return;
  const { stdout, bytes } = run(peers.sumu, "-c", SUMU, numbered(path), ...scoresFile);
  return { seconds: Number(stdout), bytes, note: "sumu's scorer" };
}

/**
 * @param {string} path
 * @returns {Cost | undefined}
 */
function aps(path) {
  if (!peers.aps || !sumu(path, "scores.jkl")) return;
  return { ...run(peers.aps, "ordermodular", "scores.jkl", "sums.jkl"), note: "APS, given the scores" };
}

/**
 * @param {string} path
 * @param {(row: number, column: number) => number} probability Of an edge from one column to another.
 */
function matrixF1(path, probability) {
  const [names = []] = cells(path);
  return f1(
    path,
    names.flatMap((from, row) => names.map((to, column) => ({ from, to, probability: probability(row, column) }))),
  );
}

/**
 * @param {string} path
 * @returns {Cost | undefined}
 */
function gadget(path) {
  if (!peers.sumu) return;
  const { stdout, bytes } = run(peers.sumu, "-c", GADGET, path);
  const { seconds, shares } = JSON.parse(stdout);
  return { seconds, bytes, note: `sumu's sampler, ${matrixF1(path, (row, column) => shares[row][column])}` };
}

/**
 * @param {string} options
 * @returns {(path: string) => Cost | undefined}
 */
const gibby = (options) => (path) => {
  if (!peers.gibby) return;
  const results = join(folder, "results");
  rmSync(results, { recursive: true, force: true });
  const { seconds, bytes } = run(peers.gibby, numbered(path), "-R", "1", ...options.split(" "));
  const matrix = cells(join(results, String(readdirSync(results).find((name) => name.includes("_p_")))), /\s+/);
  return {
    seconds,
    bytes,
    note: `Gibby ${options}, ${matrixF1(path, (row, column) => Number(matrix[row]?.[column]))}`,
  };
};

/**
 * @param {string} who
 * @param {Cost} cost
 * @param {Cost} [other] What it is compared with.
 */
function report(who, { seconds, cpuSeconds, bytes, note }, other) {
  const time = other && `${(seconds / other.seconds).toFixed(3)} × the time`;
  const memory = bytes && other?.bytes && `${(bytes / other.bytes).toFixed(3)} × the memory`;
  const cpu = cpuSeconds && `${cpuSeconds} CPU s`;
  const parts = [`${seconds.toFixed(3)} s`, cpu, bytes && `${Math.round(bytes / 1e6)} MB`, time, memory, note];
  console.log(`  ${who.padEnd(18)}${parts.filter(Boolean).join("; ")}`);
}

/**
 * @param {string} name
 * @param {Settings} settings
 * @param {(path: string) => Cost | undefined} [peer]
 */
const beside = (name, settings, peer) => async () => {
  const other = peer?.(table(name));
  if (other) report("peer", other);
  report("page", await inPage(table(name), settings), other);
  report("command", inCommand(table(name), settings), other);
};

/**
 * An exact run on the first columns of Alarm.
 * @param {number} variables
 * @param {boolean} fitsThePage
 */
async function widest(variables, fitsThePage) {
  const path = join(folder, `alarm-${variables}.csv`);
  const rows = cells(table("alarm-1000")).map((row) => `${row.slice(0, variables).join()}\n`);
  writeFileSync(path, rows.join(""));
  if (fitsThePage) report("page", await inPage(path, { method: "exact" }));
  report("command", inCommand(path, { method: "exact" }));
}

async function tenTimesTheRows() {
  const [few = "", many = ""] = ["10000", "100000"].map((rows) => {
    const path = join(folder, `alarm-${rows}.csv`);
    writeFileSync(
      path,
      run(command, "simulate", join(corpus, "networks/alarm.bif"), "--rows", rows, "--seed=1").stdout,
    );
    return path;
  });
  for (const [who, cost] of Object.entries({ page: inPage, command: inCommand })) {
    const base = await cost(few, {});
    report(`${who}, 10,000`, base);
    report(`${who}, 100,000`, await cost(many, {}), base);
  }
}

/**
 * A table of 500 rows from a sparse Gaussian network.
 * @param {number} columns
 * @param {number} gaps The share of its cells that are blank.
 */
function wide(columns, gaps) {
  const [path, tool] = [join(folder, `wide-${columns}-${gaps}.csv`), join(corpus, "../tools/wide_table.py")];
  const made = spawnSync("python3", [tool, `${columns}`, "500", `${gaps}`], { maxBuffer: 1 << 29 });
  assert.equal(made.status, 0, String(made.stderr));
  writeFileSync(path, made.stdout);
  writeFileSync(`${path}.truth`, made.stderr);
  return path;
}

/** @param {number} columns */
async function manyMeasurements(columns) {
  const path = wide(columns, 0);
  report("page", await inPage(path, {}));
  report("command", inCommand(path, {}));
}

async function withAndWithoutGaps() {
  for (const [who, cost] of Object.entries({ page: inPage, command: inCommand })) {
    const whole = await cost(wide(100, 0), {});
    report(`${who}, whole`, whole);
    report(`${who}, gaps`, await cost(wide(100, 0.05), {}), whole);
  }
}

async function changeOfStrength() {
  const page = await openPage(browser);
  await press(page, "Try Asia");
  const times = [];
  for (let strength = 2; strength <= 10; strength++) {
    times.push((await measure(page, () => type(page, "λ", String(strength)))).seconds);
  }
  await page.context().close();
  report("page", { seconds: Number(times.sort((a, b) => a - b)[4]), note: "the median of nine" });
}

const ROWS = {
  exact22: beside("insurance22-1000", {}, aps),
  exact25: beside("insurance25-1000", {}),
  exact28: () => widest(28, true),
  exact30: () => widest(30, false),
  // One step of sampling follows the scores, so this is an upper bound.
  scores: beside("alarm-10000", { "burn-in": "0", samples: "1" }, sumu),
  alarm: beside("alarm-1000", {}, gibby("-d 4 -iter 2000")),
  andes: beside("andes-1000", {}, gibby("-d 4 1 -K 15 -iter 1000")),
  ecoli: beside("ecoli70-1000", {}, gadget),
  wide200: () => manyMeasurements(200),
  wide1000: () => manyMeasurements(1000),
  gaps: withAndWithoutGaps,
  rows: tenTimesTheRows,
  belief: changeOfStrength,
};
for (const name of chosen) assert(name in ROWS, `${name} is not one of ${Object.keys(ROWS).join(", ")}`);

const browser = await launch();
try {
  console.log(`${cpus().length} × ${cpus()[0]?.model}, Chromium ${browser.version()}`);
  for (const [name, row] of Object.entries(ROWS).filter(([name]) => !chosen.length || chosen.includes(name))) {
    console.log(name);
    await row();
  }
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
