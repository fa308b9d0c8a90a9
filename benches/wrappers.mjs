// What files hide or carry, in the page and the command, beside a peer that is run natively on each file.
//
//   scripts/bench wrappers --peer "floss --quiet --no static --" PROGRAM...
//   scripts/bench wrappers --peer "7z t" INSTALLER...
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { command, drop, launch, measure, openPage } from "./page.mjs";

const { values, positionals: files } = parseArgs({ options: { peer: { type: "string" } }, allowPositionals: true });
if (!values.peer || files.length === 0) throw new Error("give --peer and some files");

/**
 * The shortest of three runs, in seconds.
 * @param {string[]} words
 */
function time([program, ...words]) {
  const once = () => {
    const start = performance.now();
    execFileSync(program, words, { stdio: "ignore" });
    return (performance.now() - start) / 1000;
  };
  return Math.min(once(), once(), once());
}

const browser = await launch();
const rows = [];
for (const file of files) {
  const page = await openPage(browser);
  const { seconds, bytes } = await measure(page, () => drop(page, [file]));
  await page.context().close();
  const [own, peer] = [time([command, "identify", file]), time([...values.peer.split(" "), file])];
  rows.push({
    file,
    "page, s": seconds.toFixed(2),
    "workers, MB": Math.round(bytes / 2 ** 20),
    "command, s": own.toFixed(3),
    "peer, s": peer.toFixed(3),
    "peer / command": (peer / own).toFixed(2),
  });
}
await browser.close();
console.table(rows);
