import { readdirSync, readFileSync } from "node:fs";

/** Every page and route in app/, as a method and a path. */
export const ROUTES = readdirSync("app", { recursive: true })
  .filter((file) => /(?:^|\/)(?:route\.ts|page\.tsx)$/.test(file))
  .flatMap((file) => {
    const path = `/${file}`.replace(/\/[^/]+$/, "") || "/";
    const methods = file.endsWith("page.tsx")
      ? ["GET"]
      : readFileSync(`app/${file}`, "utf8").match(/\b(?:GET|POST)\b/g);
    return [...new Set(methods)].map((method) => [method, path]);
  });
