import { z } from "zod";
import { configSchema } from "../config/schema";
import { PARAMETERS } from "../queries/core/parameters";
import { REQUESTS } from ".";

interface DescribedRoute {
  summary: string;
  query?: z.ZodObject[];
  /** A file, or JSON of this shape. */
  body?: z.ZodType | "file";
}

const { selection, address } = PARAMETERS;

/** The routes that are not plain requests, with the validators that they use. */
const OTHERS: Record<string, DescribedRoute> = {
  "GET /api/health": { summary: "Whether all that was acknowledged is counted", query: [PARAMETERS.health] },
  "GET /api/summary": { summary: "The measures of the operations that started in a window", query: [selection] },
  "GET /api/series": {
    summary: "Demand, attempts and useful results by event time",
    query: [selection, PARAMETERS.series],
  },
  "GET /api/layers": { summary: "The measures of each layer", query: [selection, PARAMETERS.layers] },
  "GET /api/breakdown": {
    summary: "The measures of each value of a dimension",
    query: [selection, PARAMETERS.breakdown],
  },
  "GET /api/operations": { summary: "A page of operations", query: [selection, PARAMETERS.operations] },
  "GET /api/export": {
    summary: "A whole list of operations, as a file",
    query: [selection, PARAMETERS.operations, PARAMETERS.export],
  },
  "GET /api/operations/:id": { summary: "An operation and its attempts", query: [address] },
  "GET /api/operations/:id/spans": { summary: "One attempt's spans", query: [address, PARAMETERS.attempt] },
  "POST /api/operations/:id/resolution": {
    summary: "Settle an uncertain operation",
    query: [address],
    body: PARAMETERS.decision,
  },
  "GET /api/search": { summary: "Look up any kind of id", query: [PARAMETERS.search] },
  "GET /api/scan": {
    summary: "Look for text in a window's spans, as JSON lines",
    query: [selection, PARAMETERS.search],
  },
  "GET /api/coverage": { summary: "What each service sends and leaves out", query: [selection] },
  "GET /api/live": { summary: "Server-sent events for the pages, whose shape may change", query: [selection] },
  "POST /api/import": {
    summary: "Import a trace file or a dead-letter export",
    query: [PARAMETERS.import],
    body: "file",
  },
  "POST /api/dead-letters": { summary: "Report dead letters, as envelopes", query: [PARAMETERS.import], body: "file" },
  "POST /api/rebuild": { summary: "Count every stored span again" },
  "GET /api/openapi.json": { summary: "This description" },
  "GET /metrics": { summary: "Prometheus metrics" },
};

const takes = (schema: z.core.$ZodType, value: unknown): boolean => z.safeParse(schema, value).success;

/** Zod describes what comes after a preprocessing step, so what that step also lets in is found by trying it. */
function widen({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: z.core.$ZodTypes;
  jsonSchema: z.core.JSONSchema.BaseSchema;
}): void {
  const { def } = zodSchema._zod;
  if (def.type === "object")
    jsonSchema.required = jsonSchema.required?.filter((name) => !takes(def.shape[name] as z.ZodType, undefined));
  if (def.type !== "pipe" || !["array", "object"].includes(String(jsonSchema.type))) return;
  const others = Object.entries({ null: null, boolean: true, string: "any" }).flatMap(([type, value]) =>
    takes(zodSchema, value) ? type : [],
  );
  Object.assign(jsonSchema, { type: [jsonSchema.type, ...others] });
}

function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any", override: widen });
  return described;
}

export const configJsonSchema = (): object => ({
  $schema: "https://json-schema.org/draft/2020-12/schema",
  title: "Goodput's configuration",
  ...jsonSchemaOf(configSchema),
});

function operationOf(route: string, { summary, query = [], body }: DescribedRoute): object {
  const byId = route.includes(":id");
  const withoutId = ({ properties: { id, ...properties } = {}, required, ...rest }: z.core.JSONSchema.BaseSchema) => ({
    ...rest,
    properties,
    required: required?.filter((name) => name !== "id"),
  });
  const parameters = query
    .map(jsonSchemaOf)
    .map(withoutId)
    .flatMap(({ properties, required }) =>
      Object.entries(properties).map(([name, schema]) => ({
        name,
        in: "query",
        required: required?.includes(name) ?? false,
        explode: false,
        schema,
      })),
    );
  const content =
    body === "file"
      ? { "application/octet-stream": {} }
      : body && { "application/json": { schema: withoutId(jsonSchemaOf(body)) } };
  return {
    summary,
    parameters: [
      ...(byId ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }] : []),
      ...parameters,
    ],
    requestBody: content && { required: true, content },
    responses: {
      200: { description: "As the manual's page on the API describes" },
      default: { $ref: "#/components/responses/Error" },
    },
  };
}

export function openApi(version: string): object {
  const requests = Object.values(REQUESTS).map(({ route, summary, schema }): [string, DescribedRoute] => [
    route,
    route.startsWith("GET") ? { summary, query: [schema as z.ZodObject] } : { summary, body: schema },
  ]);
  const paths: Record<string, Record<string, object>> = {};
  for (const [route, described] of [...Object.entries(OTHERS), ...requests]) {
    const [method, path] = route.replace(":id", "{id}").split(" ") as [string, string];
    paths[path] = { ...paths[path], [method.toLowerCase()]: operationOf(route, described) };
  }
  const error = { type: "object", properties: { error: { type: "string" } }, required: ["error"] };
  return {
    openapi: "3.1.0",
    info: { title: "Goodput", version },
    security: [{ bearer: [] }, {}],
    paths,
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
      responses: {
        Error: { description: "What is wrong, and how to mend it", content: { "application/json": { schema: error } } },
      },
    },
  };
}
