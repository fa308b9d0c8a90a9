// The search of saved cases, a lineage as a library, and a rule that is made of code.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { patched, withOtherPort } from "./patching.mjs";
import {
  alerts,
  asksBeforeLeaving,
  assertAccessible,
  download,
  drop,
  file,
  idle,
  pageTest,
  press,
  root,
  scratch,
  showView,
  stemma,
} from "./support.mjs";

const program = (path) => readFileSync(join(root, "tests/fixtures/programs", path));
const first = program("native/mingw.exe");
const second = withOtherPort(first);
// `xor eax, 21`. With another string alone, the third would be a copy of the second.
const edited = patched(second, [0x83, 0xf0, 0x15], [0x83, 0xf0, 0x16]);
const third = file("<b>third.exe", patched(edited, "Heavy rain until dusk", "Light snow until noon"));

/** A saved lineage of some files, which are not left where the page could find them. */
function saved(name, files, ...options) {
  const paths = files.map(({ name, buffer }) => {
    writeFileSync(join(scratch, name), buffer);
    return join(scratch, name);
  });
  stemma("lineage", ...paths, ...options, "--save", join(scratch, name));
  return file(name, readFileSync(join(scratch, name)));
}

const weather = () =>
  saved("weather.json", [file("first.exe", first), file("second.exe", second)], "--name-family", "first.exe", "Rain");
const ledger = () => saved("ledger.json", [file("ledger.exe", program("bytecode/ledger-v1.exe"))]);
const matches = (page) => page.getByRole("table", { name: /^Matches of/ });
const cases = (page) => page.getByRole("list", { name: "Cases" });
const history = (page) => page.getByRole("table", { name: "History" });

async function show(page, view) {
  await showView(page, view);
  await page.locator("nav [aria-current]", { hasText: view }).waitFor();
  await idle(page);
}

pageTest("cases are added and removed, and the answer follows", { fragment: "#search" }, async (page) => {
  await drop(page, [third]);
  await page.getByText("Now drop saved cases").waitFor();
  await drop(page, [ledger()]);
  await page.getByText("No relative in 1 case.").waitFor();
  await drop(page, [weather(), ledger()]);
  await page.getByText("Related to second.exe (Rain) in weather.json.").waitFor();
  assert.equal(await cases(page).getByRole("listitem").count(), 2);
  await page.getByRole("heading", { name: "<b>third.exe" }).waitFor();
  await assertAccessible(page);

  await matches(page)
    .getByRole("button", { name: /functions$/ })
    .first()
    .click();
  assert.match(await page.getByRole("dialog").innerText(), /announce\S*\s+0x[0-9a-f]+\s+announce\S*\s+0x[0-9a-f]+/);
  await page.keyboard.press("Escape");

  await drop(page, [file("ledger2.exe", program("bytecode/ledger-v2.exe"))]);
  await page.getByText("Related to ledger.exe (Family 1) in ledger.json.").waitFor();
  await press(page, "Remove weather.json");
  await page.getByText("No relative in 1 case.").waitFor();
  await press(page, "Remove <b>third.exe");
  await page.getByText("No relative in 1 case.").waitFor({ state: "detached" });
  await page.getByText("Related to ledger.exe").waitFor();
  assert.deepEqual([await alerts(page), await asksBeforeLeaving(page)], [[], false]);
});

pageTest("one click opens a case with the sample, and unsaved work waits among the cases", async (page) => {
  await show(page, "Lineage");
  await drop(page, [file("mine.exe", program("bytecode/ledger-v1.exe"))]);
  await show(page, "Search");
  await drop(page, [weather(), third]);
  await matches(page).getByText("the open lineage").waitFor();
  await press(page, "Open with this sample: weather.json");
  await history(page).getByText("<b>third.exe").waitFor();
  await idle(page);
  await download(page, "Save analysis");
  assert.ok(await asksBeforeLeaving(page));

  await show(page, "Search");
  await page.getByText("Seen before, as <b>third.exe (Rain) in the open lineage.").waitFor();
  assert.match(await cases(page).innerText(), /weather.json.*2 samples.*Earlier work 1\s+not saved/s);
  await press(page, "Open Earlier work 1");
  await history(page).getByText("mine.exe").waitFor();
  assert.ok(await asksBeforeLeaving(page));
  await download(page, "Save analysis");
  assert.ok(!(await asksBeforeLeaving(page)));
});

pageTest("a shared case without evidence says what it cannot tell", { fragment: "#search" }, async (page) => {
  weather();
  await drop(page, [file("shared.json", stemma("export", join(scratch, "weather.json"))), third]);
  await cases(page).getByText("shared without its evidence").waitFor();
  await page.getByText("No case has its hash, or anything that can be compared with it.").waitFor();
  await drop(page, [file("again.exe", second)]);
  await matches(page).getByText("same file").waitFor();
  await matches(page).getByText("A shared copy takes no sample.").waitFor();
});

pageTest("a saved lineage and the open one become a library", async (page) => {
  await show(page, "Lineage");
  await drop(page, [file("ledger.exe", program("bytecode/ledger-v1.exe"))]);
  await show(page, "Tasks");
  await page.getByLabel("Add library files").first().setInputFiles([weather()]);
  await idle(page);
  await press(page, "Add the lineage's families");
  await page.getByRole("button", { name: /^Library/ }).click();
  assert.match(
    await page.getByRole("table", { name: "Families of the library" }).innerText(),
    /Family 1 of the lineage\s+1.*Rain\s+2/s,
  );
  await show(page, "Lineage");
  await history(page).getByText("ledger.exe").waitFor();
});

pageTest("where no string sets a branch apart, the page asks for the files and gives a rule of code", async (page) => {
  const dates = file("dates.csv", "sample,date\nfirst.exe,2024-01-01\nsecond.exe,2024-02-01");
  const programs = [file("first.exe", first), file("second.exe", patched(first, [0xd1, 3, 0, 0], [0xd7, 3, 0, 0]))];
  await drop(page, [saved("dated.json", [...programs, dates])]);
  await history(page).getByRole("row").filter({ hasText: "2024-02-01" }).click();
  await press(page, "Signature");
  await page.getByLabel("Choose the files").setInputFiles([programs[1]]);
  await page.locator(".wanted").getByText("second.exe").waitFor({ state: "detached" });
  await page.getByLabel("Choose the files").setInputFiles([programs[0]]);
  await page.getByText(/Its rule needs 1 of .* of code/).waitFor();
  const rule = String(await download(page, "YARA rule"));
  assert.match(rule, /\$code1 = \{ [0-9A-F? ]*D7/);
  assert.equal(rule, stemma("export", join(scratch, "dated.json"), "--format", "yara", "--branch", "second.exe"));
});
