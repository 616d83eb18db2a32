// Crawls a made-up web on loopback and opens its report, light and dark, wide and narrow.
// Usage: node report.js PROGRAM SCREENSHOT_FOLDER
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
const bloomcrawl = (...words) => promisify(execFile)(program, words, { timeout: 60_000 });
const markup = "<img src=x onerror=alert(1)>";
const hosts = { docs: [900, 2], blog: [400, 9], shop: [250, 25], wiki: [600, 5], status: [30, 60] };

function answer(host, target) {
  const link = (href, text = "More") => `<a href="${href}">${text.replaceAll("<", "&lt;")}</a>`;
  const page = (...parts) => [200, { "Content-Type": "text/html" }, parts.join("")];
  const [, kind, word] = target.split("/");
  const number = Number(word);
  if (kind === "robots.txt") return [200, {}, "User-agent: *\nDisallow: /account"];
  if (kind === "old") return [301, { Location: number > 0 ? `/old/${number - 1}` : "/page/0" }, ""];
  if (kind === "images") return [200, { "Content-Type": "image/png" }, target.repeat(900)];
  if (kind === "files") return [200, { "Content-Type": "application/pdf" }, target.repeat(9000)];
  if (kind === "calendar") return page(number < 24 ? link(`/calendar/${number + 1}`) : "");
  if (kind === "admin") return [403, {}, ""];
  if (kind !== "page") return [404, {}, ""];
  const children = [1, 2, 3].map((i) => 3 * number + i).filter((i) => i < hosts[host][0]);
  return page(
    ...children.map((child) => link(`/page/${child}`)),
    `<p>${target.repeat(700)}</p>`,
    link("/account") + link("https://elsewhere.test/"),
    number % 4 === 0 ? `<img src="/images/${number}">` : "",
    number % 40 === 0 ? link(`/files/${number}`) + link("mailto:a@b.test") : "",
    host === "docs" && number % 100 === 1 ? link("/guide/install", "Installing") : "",
    host === "blog" && number === 2 ? link("/old/2") + link("/drafts/1", markup) + link("/admin") : "",
    host === "shop" && number === 1 ? link("/calendar/0") + link("/cart".repeat(8)) + link("/old/0") : "",
  );
}

const server = http.createServer((request, response) => {
  const host = request.headers.host.split(".")[0];
  const [status, headers, body] = answer(host, request.url);
  setTimeout(() => response.writeHead(status, headers).end(body), hosts[host][1]);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "bloomcrawl-report-"));
let browser;
try {
  const job = path.join(scratch, "example");
  const report = path.join(scratch, "report.html");
  const seeds = Object.keys(hosts).map((host) => `http://${host}.example.test:${server.address().port}/page/0`);
  await bloomcrawl("crawl", ...seeds, "--resolve", "*:*:127.0.0.1", "--assets", "--delay", "0", "--out", job);
  await bloomcrawl("report", job, "--output", report);

  browser = await launch();
  for (const colorScheme of ["light", "dark"]) {
    for (const width of [1200, 380]) {
      const page = await browser.newPage({ colorScheme, viewport: { width, height: 800 } });
      const events = [];
      page.on("request", (request) => events.push(request.url()));
      page.on("console", (message) => events.push(message.text()));
      await page.goto(`file://${report}`);
      assert.deepEqual(events, [`file://${report}`]);
      assert.equal(await page.locator("img, script").count(), 0);
      assert.ok((await page.locator("section", { hasText: "Broken links" }).innerText()).includes(markup));
      assert.equal(await page.locator("section").count(), 11);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
      const red = await page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
      assert.equal(red < 128, colorScheme === "dark");
      await page.screenshot({ path: path.join(screenshots, `report-${colorScheme}-${width}.png`), fullPage: true });
    }
  }
  console.log("The report is whole in light and dark, wide and narrow.");
} finally {
  await browser?.close();
  server.close();
  fs.rmSync(scratch, { recursive: true });
}
