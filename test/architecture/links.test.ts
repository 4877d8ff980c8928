import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { expect, test } from "vitest";

/** These folders hold installed, built or generated files. Hidden folders are skipped too. */
const SKIPPED = new Set(["node_modules", "dist", "goodput-data", "test-results", "playwright-report"]);

const findMarkdownFiles = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return path.endsWith(".md") ? [path] : [];
    return entry.name.startsWith(".") || SKIPPED.has(entry.name) ? [] : findMarkdownFiles(path);
  });

const removeCodeBlocks = (markdown) => markdown.replace(/^ *```.*?^ *```/gms, "");

/** Returns the anchors that GitHub gives to the headings. A repeated heading gets the suffix -1, then -2, and so on. */
function listAnchors(markdown) {
  const repeats = new Map();
  return Array.from(removeCodeBlocks(markdown).matchAll(/^#{1,6} +(.+)$/gm), ([, heading]) => {
    const anchor = heading
      .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    const earlier = repeats.get(anchor) ?? 0;
    repeats.set(anchor, earlier + 1);
    return earlier ? `${anchor}-${earlier}` : anchor;
  });
}

/** Returns the targets of inline links, images and link definitions, except those with a scheme such as https. */
function listRelativeLinks(markdown) {
  const prose = removeCodeBlocks(markdown).replace(/`[^`]*`/g, "code");
  return Array.from(
    prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/gm),
    ([, inline, defined]) => inline ?? defined,
  ).filter((link) => !/^[a-z]+:/i.test(link));
}

function resolves(file, link) {
  const [path, anchor] = link.split("#").map(decodeURIComponent);
  const target = path ? join(dirname(file), path) : file;
  if (!existsSync(target)) return false;
  return !anchor || !target.endsWith(".md") || listAnchors(readFileSync(target, "utf8")).includes(anchor);
}

test("every relative link in a Markdown file leads to a file, and to a heading if it names one", () => {
  const links = findMarkdownFiles(".").flatMap((file) =>
    listRelativeLinks(readFileSync(file, "utf8")).map((link) => ({ file, link })),
  );
  expect(links.length).toBeGreaterThan(100);
  const broken = links.filter(({ file, link }) => !resolves(file, link));
  expect(broken.map(({ file, link }) => `${file} links to ${link}`)).toEqual([]);
});

test("the check notices a missing file and a missing heading", () => {
  const links = ["docs/counting.md#measures", "docs/counting.md#no-such-heading", "docs/no-such-page.md"];
  expect(links.map((link) => resolves("README.md", link))).toEqual([true, false, false]);
});

test("the check reads headings and links as GitHub does, and skips code", () => {
  const markdown = [
    "# Node: `goodput/instrument`",
    "## Limits",
    "## Limits",
    "```sh\n# a comment, with [a](block.md)\n```",
    "[`a`](a.md#b), ![c](c.png), `[d](code.md)` and [e](https://example.com)",
    "[f]: f.md",
  ].join("\n");
  expect(listAnchors(markdown)).toEqual(["node-goodputinstrument", "limits", "limits-1"]);
  expect(listRelativeLinks(markdown)).toEqual(["a.md#b", "c.png", "f.md"]);
});
