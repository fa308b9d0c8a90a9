// Samples and dates as analysts get them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dumpOf } from "./dumps.mjs";
import { inputs } from "./flows.mjs";
import {
  alerts,
  assertAccessible,
  corpus,
  drop,
  file,
  idle,
  needsCorpus,
  pageTest,
  press,
  scratch,
  shown,
} from "./support.mjs";

const rowsOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split(/\r?\n/)
    .slice(1)
    .map((line) => line.split(","));
const cells = (page, column) =>
  page.getByRole("table", { name: "Samples and dates" }).locator(`tbody td:nth-child(${column})`);

/** MalwareBazaar's export, for files given as `[name, bytes, date]`. */
function bazaar(files) {
  const header = "first_seen_utc sha256_hash md5_hash sha1_hash reporter file_name file_type_guess signature clamav";
  const quoted = (values, separator) => values.map((value) => `"${value}"`).join(separator);
  const rows = files.map(([name, bytes, date]) => {
    const hashes = ["sha256", "md5", "sha1"].map((kind) => createHash(kind).update(bytes).digest("hex"));
    return quoted([date.replace("T", " ").replace("Z", ""), ...hashes, "anon", name, "dll", "n/a", "One, Two"], ", ");
  });
  const lines = ["#".repeat(40), "# Recent samples (CSV) #", "#", `# ${quoted(header.split(" "), ",")}`, ...rows];
  return [...lines, `# Number of entries: ${rows.length}`].join("\r\n");
}

pageTest("memory dumps in a locked 7z, beside a damaged file, give the true lineage", needsCorpus, async (page) => {
  const family = (name) => corpus(`lineage/protobuf-win64/${name}`);
  const folder = mkdtempSync(join(scratch, "dumps-"));
  execFileSync("tar", ["-xf", family("samples.tar.xz"), "-C", folder]);
  const dumps = rowsOf(family("dates.csv")).map(([name, date]) => {
    const dump = dumpOf(readFileSync(join(folder, "samples", name)));
    writeFileSync(join(folder, name), dump);
    return [name, dump, date];
  });
  writeFileSync(join(folder, "damaged.exe"), dumps[0][1].subarray(0, 100));
  const names = ["damaged.exe", ...dumps.map(([name]) => name)];
  execFileSync("7z", ["a", "-pinfected", "-mhe=on", "dumps.7z", ...names], { cwd: folder });

  await drop(page, [file("dumps.7z", readFileSync(join(folder, "dumps.7z"))), file("recent.csv", bazaar(dumps))]);
  const [refusal, ...others] = (await alerts(page)).join("\n").split(/\n+/);
  assert.match(refusal, /^dumps\.7z\/damaged\.exe: .*damaged/);
  assert.deepEqual(others, []);
  await press(page, "Samples and dates");
  assert.deepEqual(await cells(page, 4).allInnerTexts(), Array(24).fill("dates file"));

  const found = (await shown(page)).edges.filter((edge) => edge.probability >= 0.5);
  const truth = rowsOf(family("truth.csv"));
  const hits = truth.filter(([parents, child]) =>
    found.some((edge) => edge.to === child && parents.split("|").includes(edge.from)),
  );
  assert.ok((2 * hits.length) / (found.length + truth.length) >= 0.95, `${hits.length} of ${truth.length}`);
});

pageTest("the page asks for the order of ambiguous dates, and takes partial ones", async (page) => {
  const dates = (rows) => file("dates.csv", `sample,date\n${rows}`);
  const values = () =>
    cells(page, 3)
      .locator("input")
      .evaluateAll((boxes) => boxes.map((box) => box.value).filter(Boolean));
  await drop(page, inputs("versions.jsonl"));
  await drop(page, [dates("v1,23-01-05\nv2,23-02-03")]);
  assert.match((await alerts(page)).join(), /line 2: "23-01-05" is ambiguous, as it could be 2005-01-23 or 2023-01-05/);
  await assertAccessible(page);
  await press(page, "Year, month, day");
  await press(page, "Samples and dates");
  assert.deepEqual(await values(), ["2023-01-05", "2023-02-03"]);

  // The answer was for that file alone.
  await drop(page, [dates("v1,22-01-05")]);
  await press(page, "Day, month, year");
  await drop(page, [dates("v2,2019")]);
  assert.deepEqual(await values(), ["2005-01-22", "2019"]);

  for (const typed of ["2020-03", "2204-01-01"]) {
    await page.getByLabel("Date of v2", { exact: true }).fill(typed);
    await page.keyboard.press("Enter");
    await idle(page);
  }
  assert.match((await alerts(page)).join(), /"2204-01-01" is in the future/);
  const { date, date_precision } = (await shown(page)).versions.find((version) => version.id === "v2");
  assert.deepEqual([date, date_precision], ["2020-03-01T00:00:00Z", "month"]);
});
