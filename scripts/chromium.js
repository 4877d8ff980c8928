import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Undefined if there is none on PATH, in which case Playwright's own is used. */
export const chromiumOnPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((directory) => ["chromium", "chromium-browser"].map((name) => join(directory, name)))
  .find(existsSync);

export const launchOptions = {
  executablePath: chromiumOnPath,
  args: ["--disable-background-networking", "--disable-component-update"],
};
