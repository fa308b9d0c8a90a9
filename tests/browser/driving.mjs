// Steps of a user in any of the three engines.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pageUrl, root } from "../../benches/page.mjs";
import { engines, until } from "./engines.mjs";

/** While a dialog is open, only its own buttons can be pressed. */
const button = (name) => `//button[normalize-space() = "${name}"][not(@disabled)][ancestor::dialog or not(//dialog)]`;

/** Keeps each file that the page offers, as WebKit's driver cannot answer the dialog that would save it. */
function watch() {
  const [blobs, create] = [new Map(), URL.createObjectURL];
  Object.assign(globalThis, { offered: [], problems: [], confirm: () => true });
  addEventListener("error", (event) => globalThis.problems.push(event.message));
  URL.createObjectURL = (blob) => {
    const url = create(blob);
    blobs.set(url, blob);
    return url;
  };
  HTMLAnchorElement.prototype.click = function () {
    globalThis.offered.push(blobs.get(this.href));
  };
}

function userOf(driver) {
  const texts = (selector) =>
    driver.evaluate((selector) => [...document.querySelectorAll(selector)].map((it) => it.textContent), selector);
  const sees = (text) =>
    until(() => driver.evaluate((text) => document.body.textContent.includes(text), text), `"${text}"`);
  const idle = () => until(async () => (await texts('main[aria-busy="false"]')).length, "the end of the work");
  const press = async (name) => {
    await driver.click(button(name));
    await idle();
  };
  const arrive = async (navigation) => {
    await navigation;
    await driver.evaluate(watch);
    await idle();
  };
  return {
    ...driver,
    texts,
    sees,
    idle,
    press,
    open: () => arrive(driver.goto(pageUrl)),
    reload: () => arrive(driver.reload()),
    async choose(label, option) {
      const select = (label, option) => {
        const select = document.querySelector(`select[aria-label="${label}"]`);
        const index = [...(select?.options ?? [])].findIndex((it) => it.text === option);
        return (
          index >= 0 &&
          Object.assign(select, { selectedIndex: index }).dispatchEvent(new Event("change", { bubbles: true }))
        );
      };
      await until(() => driver.evaluate(select, label, option), `the option ${option}`);
      await idle();
    },
    async drop(...paths) {
      await driver.upload("(//input[@type='file'])[1]", paths);
      await until(async () => (await texts(".uses, [role=alert], main h1")).length, "the drop");
      await idle();
    },
    async download(name) {
      await press(name);
      return until(() => driver.evaluate(() => globalThis.offered.shift()?.text() ?? null), `a file from ${name}`);
    },
  };
}

/** Opens the page from disk, does `act`, and quits. It fails on any uncaught error or alert, and leaves a screenshot. */
export async function visit(engine, act, profile) {
  const user = userOf(await engines[engine](profile));
  try {
    await user.open();
    await act(user);
    assert.deepEqual([...(await user.evaluate(() => globalThis.problems)), ...(await user.texts("[role=alert]"))], []);
  } catch (error) {
    // A browser that has stopped answering must not hide the step that failed.
    mkdirSync(join(root, "test-results"), { recursive: true });
    const keep = (screenshot) => writeFileSync(join(root, "test-results", `${engine}.png`), screenshot);
    await user.screenshot().then(keep, console.error);
    await user.quit().catch(console.error);
    throw error;
  }
  await user.quit();
}
