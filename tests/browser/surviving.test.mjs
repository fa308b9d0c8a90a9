// Cancel, crashes, and files that cannot be read.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { flows, inputs } from "./flows.mjs";
import { alerts, download, drop, file, holdJob, idle, pageTest, press, run, shown } from "./support.mjs";

/** Makes the next job's worker run `script` in place of answering. */
function sabotage(page, script) {
  return page.evaluate((script) => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (message, transfer) {
      if (!message[0]?.Job) return post.call(this, message, transfer);
      Worker.prototype.postMessage = post;
      const double = new Worker(URL.createObjectURL(new Blob([script])));
      double.onerror = (event) => {
        event.preventDefault();
        this.dispatchEvent(new ErrorEvent("error", { message: event.message }));
      };
    };
  }, script);
}

async function assertRecovers(page, before) {
  assert.deepEqual(await shown(page), before);
  await press(page, "Run");
  assert.deepEqual(await alerts(page), []);
  assert.deepEqual(await shown(page), before);
}

pageTest("a crashed worker is replaced, and nothing is lost", async (page) => {
  await flows.discover(page);
  const before = await shown(page);
  await sabotage(page, "throw new WebAssembly.RuntimeError('unreachable')");
  await press(page, "Run");
  assert.match((await alerts(page)).join(), /crashed or ran out of memory.*nothing is lost/);
  await assertRecovers(page, before);
});

pageTest("a hung worker is replaced, and nothing is lost", async (page) => {
  await flows.discover(page);
  const before = await shown(page);
  await page.clock.install();
  await sabotage(page, "");
  await run(page);
  await page.getByRole("progressbar").waitFor();
  await page.clock.runFor(310_000);
  await idle(page);
  assert.match((await alerts(page)).join(), /no sign of life/);
  await assertRecovers(page, before);
});

pageTest("Cancel ends a worker that would never answer", async (page) => {
  await flows.discover(page);
  const before = await shown(page);
  await sabotage(page, "");
  await run(page);
  assert.equal(await page.locator("main").getAttribute("aria-busy"), "true");
  await press(page, "Cancel");
  await assertRecovers(page, before);
});

pageTest("a late result never replaces a newer one", async (page) => {
  await drop(page, inputs("garden.csv"));
  const release = await holdJob(page, "discover", run);
  await drop(page, [file("beliefs.csv", "kind,from,to,belief\nforbid,rain,wet,\n")]);
  await release();
  await page.waitForTimeout(500);
  const { edges } = await shown(page);
  assert.ok(edges.length > 0 && !edges.some(({ from, to }) => from === "rain" && to === "wet"));
});

pageTest("an archive with another password asks for it", async (page) => {
  await drop(page, inputs("locked.zip"));
  assert.match((await alerts(page)).join(), /locked\.zip\/versions\.jsonl: .*password/);
  await page.getByLabel("Password of the archive").fill("open sesame");
  await press(page, "Unlock");
  assert.deepEqual(await alerts(page), []);
  assert.doesNotMatch((await download(page, "Save analysis")).toString(), /sesame/);
  assert.ok((await shown(page)).edges.length > 0);
});

pageTest("a member that ends its worker is named, and the rest of its archive is read", async (page) => {
  await page.addInitScript(() => {
    // Each worker panics just after it has said that it starts on code.bin.
    const trap = `
      const post = postMessage;
      postMessage = (message, transfer) => {
        post(message, transfer);
        const text = new TextDecoder().decode(Uint8Array.from(message[0].Partial ?? []));
        if (text.includes("code.bin") && !text.includes("stemma-analysis")) {
          postMessage = (message) => message[0].Crashed && post(message);
          throw new WebAssembly.RuntimeError("unreachable");
        }
      };`;
    globalThis.Blob = class extends Blob {
      constructor(parts, options) {
        super(String(parts).includes("wasm_bindgen.initSync") ? [...parts, trap] : parts, options);
      }
    };
  });
  await page.reload();
  await idle(page);
  const archive = (name) => file(name, readFileSync(new URL(`../fixtures/archives/${name}`, import.meta.url)));
  const names = ["bcj2.7z", "bzip2.zip", "lzma.zip", "pax.tar.xz"];
  await drop(page, names.map(archive));
  const { files } = await shown(page);
  const refused = files.filter(({ status }) => status === "refused");
  assert.deepEqual(
    refused.map(({ id }) => id),
    names.map((name) => `${name}/code.bin`),
  );
  for (const { cause } of refused) assert.match(cause, /failed while reading.*unreachable/s);
  assert.equal(files.length - refused.length, 2 * names.length);
});

pageTest("what the browser will not open in a folder is named, and the rest is read", async (page) => {
  const text = readFileSync(inputs("versions.jsonl")[0], "utf8");
  const dataTransfer = await page.evaluateHandle((text) => {
    const refuse = (_, reject) => reject(new DOMException("", "NotReadableError"));
    const entries = [
      { fullPath: "/in/gone", isFile: true, file: refuse },
      { fullPath: "/in/shut", createReader: () => ({ readEntries: refuse }) },
      { fullPath: "/in/good", isFile: true, file: (give) => give(new File([text], "good")) },
    ];
    const createReader = () => ({ readEntries: (give) => give(entries.splice(0)) });
    DataTransferItem.prototype.webkitGetAsEntry = () => ({ fullPath: "/in", isDirectory: true, createReader });
    const transfer = new DataTransfer();
    transfer.items.add(new File([], "in"));
    return transfer;
  }, text);
  await page.dispatchEvent("h1", "drop", { dataTransfer });
  await page.waitForURL(/#lineage/);
  await idle(page);
  const { files, edges } = await shown(page);
  assert.deepEqual(
    files.filter(({ status }) => status === "refused").map(({ id }) => id),
    ["in/gone", "in/shut"],
  );
  assert.ok(edges.length > 0);
});

pageTest("files dropped anywhere on the page are read", async (page) => {
  const text = readFileSync(inputs("garden.csv")[0], "utf8");
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "garden.csv"));
    return transfer;
  }, text);
  await page.dispatchEvent("h1", "drop", { dataTransfer });
  await page.waitForURL(/#discovery/);
  await idle(page);
  assert.ok((await shown(page)).edges.length > 0);
});
