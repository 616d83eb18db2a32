// Crawls Python's manual with --assets, recrawls it, stops the server, and replays both passes from
// the WACZ. Usage: node replay.js PROGRAM SCREENSHOT_FOLDER
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { launch } from "./chromium.js";

const [program, screenshots] = process.argv.slice(2);
const manual = "/usr/share/doc/python3.11/html";
const types = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".png": "image/png",
};

// With validators and ranges.
async function serve(root) {
  const server = http.createServer((request, response) => {
    const file = path.join(root, new URL(request.url, "http://host").pathname);
    const status = fs.statSync(file, { throwIfNoEntry: false });
    if (!status?.isFile()) return response.writeHead(404).end();
    const headers = {
      "Content-Type": types[path.extname(file)] ?? "application/octet-stream",
      "Accept-Ranges": "bytes",
      ETag: `"${status.size}"`,
    };
    if (request.headers["if-none-match"] === headers.ETag) return response.writeHead(304).end();
    const [range, from, to] = /bytes=(\d+)-(\d*)/.exec(request.headers.range) ?? [];
    const start = Number(from ?? 0);
    const end = Math.min(to ? Number(to) : Infinity, status.size - 1);
    if (range) headers["Content-Range"] = `bytes ${start}-${end}/${status.size}`;
    response.writeHead(range ? 206 : 200, { ...headers, "Content-Length": end + 1 - start });
    if (request.method === "HEAD" || end < start) return response.end();
    fs.createReadStream(file, { start, end }).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}

function bloomcrawl(words, env = {}) {
  return promisify(execFile)(program, words, { env: { ...process.env, ...env } });
}

function timestamp() {
  return new Date().toISOString().replace(/\D/g, "");
}

async function replay(browser, player, wacz, time, start) {
  const page = await browser.newPage();
  await page.goto(`${player}/index.html`);
  await page.evaluate(async (sourceUrl) => {
    await navigator.serviceWorker.register("/sw.js");
    const { active } = await navigator.serviceWorker.ready;
    await new Promise((resolve) => {
      navigator.serviceWorker.onmessage = ({ data }) => data.msg_type === "collAdded" && resolve();
      active.postMessage({ msg_type: "addColl", name: "job", file: { sourceUrl } });
    });
  }, `${player}/${wacz}`);

  const failures = [];
  page.on("response", (answer) => answer.status() >= 400 && failures.push(answer.url()));
  await page.setContent(`<iframe name=replay style="position:fixed;inset:0;width:100%;height:100%"
    src="/w/job/${time}mp_/${start}"></iframe>`);
  const frame = page.frame("replay");
  await frame.waitForSelector("h1");
  const seen = await frame.evaluate(() => ({
    font: getComputedStyle(document.body).fontFamily,
    images: [...document.images].map((image) => image.naturalWidth > 0),
    hasScripts: typeof DOCUMENTATION_OPTIONS === "object",
  }));
  await page.screenshot({ path: path.join(screenshots, `replay-${wacz}-${time}.png`) });
  assert.match(seen.font, /sans-serif/, "the style sheets were not applied");
  assert.ok(seen.images.length > 0 && seen.images.every(Boolean), "an image is missing");
  assert.ok(seen.hasScripts, "the scripts did not run");

  await frame.click("a.biglink >> text=Tutorial");
  await frame.waitForSelector("h1 >> text=The Python Tutorial");
  assert.deepEqual(failures, []);
  await page.close();
  console.log(`ok: ${wacz} at ${time}, with ${seen.images.length} images`);
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "bloomcrawl-replay-"));
const watchdog = setTimeout(() => assert.fail("the replay took over three minutes"), 180_000);
let browser;
let player;
try {
  const job = path.join(scratch, "job");
  const site = await serve(manual);
  const start = `${site.origin}/index.html`;
  const passes = [timestamp()];
  const onlyHere = ["--include", `^${site.origin}/`];
  await bloomcrawl(["crawl", start, "--assets", "--out", job, "--delay", "0", ...onlyHere]);
  await new Promise((resolve) => setTimeout(resolve, 1100));
  passes.push(timestamp());
  await bloomcrawl(["recrawl", job]);
  site.close();

  const exportTo = (name) => ["export", job, "--format", "wacz", "--output", path.join(scratch, name)];
  await bloomcrawl(exportTo("plain.wacz"));
  await bloomcrawl(exportTo("blocked.wacz"), { BLOOMCRAWL_TEST_LIMITS: "plain_index=0" });
  const worker = new URL("node_modules/@webrecorder/wabac/dist/sw.js", import.meta.url);
  fs.copyFileSync(worker, path.join(scratch, "sw.js"));
  fs.writeFileSync(path.join(scratch, "index.html"), "<!doctype html><title>Replay</title>");
  player = await serve(scratch);

  browser = await launch();
  for (const wacz of ["plain.wacz", "blocked.wacz"]) {
    for (const time of passes) await replay(browser, player.origin, wacz, time, start);
  }
} finally {
  clearTimeout(watchdog);
  await browser?.close();
  player?.close();
  fs.rmSync(scratch, { recursive: true });
}
