// Writes the files in schemas/. Run this after changing the validator of a route or of the configuration. A test fails
// while those files are out of date.
import { writeFileSync } from "node:fs";
import { buildConfigJsonSchema, buildOpenApi } from "../lib/requests/openapi";
import { version } from "../package.json";

for (const [name, schema] of Object.entries({ openapi: buildOpenApi(version), config: buildConfigJsonSchema() }))
  writeFileSync(`schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
