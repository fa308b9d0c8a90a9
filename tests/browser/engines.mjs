// One small driver for Chromium, Firefox and WebKit. Playwright drives only its own builds of the last two, so the
// first two are driven by Puppeteer, and WebKit by WebDriver.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import puppeteer from "puppeteer-core";
import { chromiumPath, onPath } from "../../benches/page.mjs";

const PATIENCE_MS = 60_000;
const viewport = { width: 1366, height: 850 };

/** Asks until the answer is truthy, and gives it. */
export async function until(ask, what) {
  for (const end = Date.now() + PATIENCE_MS; ; await setTimeout(50)) {
    const answer = await ask();
    if (answer) return answer;
    assert.ok(Date.now() < end, `waited in vain for ${what}`);
  }
}

async function withPuppeteer(options) {
  const browser = await puppeteer.launch({ defaultViewport: viewport, ...options });
  const page = await browser.newPage();
  page.on("dialog", (dialog) => dialog.accept());
  const find = (xpath) => page.waitForSelector(`::-p-xpath(${xpath})`, { timeout: PATIENCE_MS });
  return {
    goto: (url) => page.goto(url),
    reload: () => page.reload(),
    evaluate: (script, ...values) => page.evaluate(script, ...values),
    click: async (xpath) => (await find(xpath)).click(),
    type: async (xpath, text) => (await find(xpath)).type(text),
    upload: async (xpath, paths) => (await find(xpath)).uploadFile(...paths),
    screenshot: () => page.screenshot(),
    quit: () => browser.close(),
  };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Under automation WebKit keeps its storage in memory, so it has no profile. */
async function webkit() {
  const port = await freePort();
  const driver = spawn("xvfb-run", ["-a", "-s", "-screen 0 1400x1000x24", "WebKitWebDriver", `--port=${port}`], {
    stdio: "ignore",
    detached: true,
    env: { ...process.env, LIBGL_ALWAYS_SOFTWARE: "1", WEBKIT_DISABLE_COMPOSITING_MODE: "1" },
  });
  const stop = () => process.kill(-driver.pid);
  const request = async (method, path, body) => {
    const options = { method, body: JSON.stringify(body), signal: AbortSignal.timeout(2 * PATIENCE_MS) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, options).catch((cause) => {
      throw new Error(`${path} ${options.body?.slice(0, 200)}: no answer`, { cause });
    });
    const { value } = await response.json();
    assert.ok(response.ok, `${path}: ${value?.error} ${value?.message}`);
    return value;
  };
  let session;
  try {
    await until(() => request("GET", "/status").catch(() => null), "WebKitWebDriver");
    session = `/session/${(await request("POST", "/session", { capabilities: {} })).sessionId}`;
  } catch (error) {
    stop();
    throw error;
  }
  const post = (path, body = {}) => request("POST", session + path, body);
  await post("/timeouts", { implicit: PATIENCE_MS, script: PATIENCE_MS });
  await post("/window/rect", viewport);
  const find = async (xpath) => `/element/${Object.values(await post("/element", { using: "xpath", value: xpath }))}`;
  const type = async (xpath, text) => post(`${await find(xpath)}/value`, { text });
  return {
    goto: (url) => post("/url", { url }),
    reload: () => post("/refresh"),
    evaluate: (script, ...args) => post("/execute/sync", { script: `return (${script})(...arguments)`, args }),
    click: async (xpath) => post(`${await find(xpath)}/click`),
    type,
    upload: (xpath, paths) => type(xpath, paths.join("\n")),
    screenshot: async () => Buffer.from(await request("GET", `${session}/screenshot`), "base64"),
    quit: () => request("DELETE", session).finally(stop),
  };
}

/** Each starts a browser, with its profile in the given folder or else in a new one. */
export const engines = {
  Chromium: (userDataDir) =>
    withPuppeteer({
      executablePath: chromiumPath(),
      userDataDir,
      args: ["--disable-quic", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])],
    }),
  Firefox: (userDataDir) =>
    withPuppeteer({ browser: "firefox", executablePath: onPath("firefox", "firefox-esr"), userDataDir }),
  WebKit: webkit,
};
