// Run this after changing a route's or the configuration's validator. A test fails until it has been.
import { writeFileSync } from "node:fs";
import { configJsonSchema, openApi } from "../lib/requests/openapi";
import { version } from "../package.json";

for (const [name, schema] of Object.entries({ openapi: openApi(version), config: configJsonSchema() }))
  writeFileSync(`schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
