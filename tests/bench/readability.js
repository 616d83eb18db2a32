// Writes each page's title and text as a line of JSON. Usage: node readability.js jsdom|linkedom FILE...
const fs = require("node:fs");
const zlib = require("node:zlib");
const { Readability } = require("@mozilla/readability");

const [name, ...files] = process.argv.slice(2);
const dom = require(name);
const parse = (html) =>
  name === "jsdom"
    ? new dom.JSDOM(html, { virtualConsole: new dom.VirtualConsole() }).window.document
    : dom.parseHTML(html).document;

for (const file of files) {
  const bytes = fs.readFileSync(file);
  const article = new Readability(parse(String(file.endsWith(".gz") ? zlib.gunzipSync(bytes) : bytes))).parse();
  console.log(JSON.stringify({ url: file, title: article?.title, text: article?.textContent }));
}
