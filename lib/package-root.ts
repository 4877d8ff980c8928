import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The package's directory. It is the same whether this code runs from source or from a bundle. */
export const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve("goodput/package.json"));
