// The user's rules in the page, from the drop of the rules and the programs to the answers, beside capa run natively.
//
//   scripts/bench behaviours --rules CAPA_RULES --capa CAPA [--signatures FOLDER] PROGRAM...
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { drop, launch, measure, openPage } from "./page.mjs";

const { values, positionals: programs } = parseArgs({
  options: { rules: { type: "string" }, capa: { type: "string" }, signatures: { type: "string" } },
  allowPositionals: true,
});
if (!values.rules || !values.capa || programs.length === 0) throw new Error("give --rules, --capa and some programs");

const folder = mkdtempSync(join(tmpdir(), "stemma-bench-"));
const archive = join(folder, "rules.tar.gz");
execFileSync("tar", ["-czf", archive, "--exclude=.git", "-C", values.rules, "."]);
const browser = await launch();
const page = await openPage(browser);
const { seconds, stall, bytes } = await measure(page, () => drop(page, [archive, ...programs]));
await page.getByText("your rule", { exact: true }).first().waitFor();
await browser.close();
rmSync(folder, { recursive: true });

const signatures = values.signatures ? ["--signatures", values.signatures] : [];
const start = performance.now();
for (const program of programs) {
  execFileSync(values.capa, ["--quiet", "--json", "--rules", values.rules, ...signatures, program], {
    stdio: "ignore",
  });
}
const peer = (performance.now() - start) / 1000;
console.table([
  {
    "page, s": seconds.toFixed(2),
    "capa, s": peer.toFixed(1),
    "capa / page": (peer / seconds).toFixed(0),
    "longest stall, ms": Math.round(stall),
    "workers, MB": Math.round(bytes / 2 ** 20),
  },
]);
