import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The same whether this runs from its source or from a bundle. */
export const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve("goodput/package.json"));
