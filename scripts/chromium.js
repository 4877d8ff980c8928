import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** This is undefined if Chromium is not on the PATH. Playwright then uses its own copy. */
export const chromiumOnPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((directory) => ["chromium", "chromium-browser"].map((name) => join(directory, name)))
  .find(existsSync);

export const launchOptions = {
  executablePath: chromiumOnPath,
  args: ["--disable-background-networking", "--disable-component-update"],
};
