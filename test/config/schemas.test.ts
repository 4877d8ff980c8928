import { readdirSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { configSchema } from "../../lib/config/schema";
import { buildConfigJsonSchema, buildOpenApi } from "../../lib/requests/openapi";
import { version } from "../../package.json";
import { ROUTES } from "../support/routes";

const published = (name) => JSON.parse(readFileSync(`schemas/${name}.json`, "utf8"));

test("the published schemas are those of the validators: run `npm run schemas`", () => {
  expect([published("openapi"), published("config")]).toEqual([buildOpenApi(version), buildConfigJsonSchema()]);
});

test("the description has every route, and no other", () => {
  const described = Object.entries(published("openapi").paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const served = ROUTES.filter(([, path]) => /^\/(?:api\/(?!\[\.)|metrics)/.test(path)).map((route) =>
    route.join(" ").replace("[id]", "{id}"),
  );
  expect(described.sort()).toEqual(served.sort());
});

test("every configuration in the manual is valid, by the validator and by the JSON Schema", () => {
  const fits = new Ajv2020({ strict: false, validateFormats: false }).compile(published("config"));
  const examples = readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .flatMap((name) =>
      [...readFileSync(`docs/${name}`, "utf8").matchAll(/```yaml\n(?!processors:|receivers:)(.*?)```/gs)].map(
        ([, yaml]) => yaml,
      ),
    );
  expect(examples.length).toBeGreaterThan(3);
  for (const example of examples) {
    const config = parse(
      example.replace(/\$\{\w+\}/g, (name) => (name.includes("WEBHOOK") ? "https://example.com" : "secret")),
    );
    expect([configSchema.safeParse(config).error, fits(config) || fits.errors], example).toEqual([undefined, true]);
  }
  expect([fits({ retension: {} }), fits({ alerts: { rules: [{ name: "a", measure: "speed" }] } })]).toEqual([
    false,
    false,
  ]);
});
