// Has Playwright install Chromium, unless there is one already.
import { execSync } from "node:child_process";
import { chromiumOnPath } from "./chromium.js";

if (!chromiumOnPath) execSync("npx playwright install chromium", { stdio: "inherit" });
