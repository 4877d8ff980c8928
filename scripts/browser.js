// Tells Playwright to install Chromium, unless Chromium is already on the PATH.
import { execSync } from "node:child_process";
import { chromiumOnPath } from "./chromium.js";

if (!chromiumOnPath) execSync("npx playwright install chromium", { stdio: "inherit" });
