// Builds the OpenAPI description and the configuration's JSON Schema from the Zod schemas that validate the input.
import { z } from "zod";
import { configSchema } from "../config/schema";
import { PARAMETERS } from "../queries/core/parameters";
import { REQUESTS } from ".";

interface DescribedRoute {
  summary: string;
  query?: z.ZodObject[];
  /** The body is either a file, or JSON that matches this schema. */
  body?: z.ZodType | "file";
}

const { selection, address } = PARAMETERS;

/** The routes that are not entries of `REQUESTS`, with the schemas that they validate their input by. */
const OTHER_ROUTES: Record<string, DescribedRoute> = {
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
  "GET /api/background": {
    summary: "The background work of a window, by kind, service and name",
    query: [selection, PARAMETERS.background],
  },
  "GET /api/operations": { summary: "A page of operations", query: [selection, PARAMETERS.operations] },
  "GET /api/export": {
    summary: "A whole list of operations, as a file",
    query: [selection, PARAMETERS.operations, PARAMETERS.export],
  },
  "GET /api/operations/:id": { summary: "An operation and its attempts", query: [address] },
  "GET /api/operations/:id/spans": { summary: "One attempt's spans", query: [address, PARAMETERS.attempt] },
  "GET /api/operations/:id/resubmits": { summary: "The likely tries before and after a request", query: [address] },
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

const accepts = (schema: z.core.$ZodType, value: unknown): boolean => z.safeParse(schema, value).success;

/**
 * Zod's JSON Schema describes a value after preprocessing, so it misses inputs that the preprocessing also accepts.
 * This function finds those inputs by trying sample values, and adds them to `jsonSchema`.
 */
function widenToAcceptedInput({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: z.core.$ZodTypes;
  jsonSchema: z.core.JSONSchema.BaseSchema;
}): void {
  const { def } = zodSchema._zod;
  if (def.type === "object")
    jsonSchema.required = jsonSchema.required?.filter((name) => !accepts(def.shape[name] as z.ZodType, undefined));
  if (def.type !== "pipe" || !["array", "object"].includes(String(jsonSchema.type))) return;
  const otherTypes = Object.entries({ null: null, boolean: true, string: "any" }).flatMap(([type, value]) =>
    accepts(zodSchema, value) ? type : [],
  );
  Object.assign(jsonSchema, { type: [jsonSchema.type, ...otherTypes] });
}

function toJsonSchema(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override: widenToAcceptedInput,
  });
  return described;
}

export const buildConfigJsonSchema = (): object => ({
  $schema: "https://json-schema.org/draft/2020-12/schema",
  title: "Goodput's configuration",
  ...toJsonSchema(configSchema),
});

function toOpenApiOperation(route: string, { summary, query = [], body }: DescribedRoute): object {
  const hasId = route.includes(":id");
  const withoutId = ({ properties: { id, ...properties } = {}, required, ...rest }: z.core.JSONSchema.BaseSchema) => ({
    ...rest,
    properties,
    required: required?.filter((name) => name !== "id"),
  });
  const parameters = query
    .map(toJsonSchema)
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
      : body && { "application/json": { schema: withoutId(toJsonSchema(body)) } };
  return {
    summary,
    parameters: [
      ...(hasId ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }] : []),
      ...parameters,
    ],
    requestBody: content && { required: true, content },
    responses: {
      200: { description: "As the manual's page on the API describes" },
      default: { $ref: "#/components/responses/Error" },
    },
  };
}

export function buildOpenApi(version: string): object {
  const requests = Object.values(REQUESTS).map(({ route, summary, schema }): [string, DescribedRoute] => [
    route,
    route.startsWith("GET") ? { summary, query: [schema as z.ZodObject] } : { summary, body: schema },
  ]);
  const paths: Record<string, Record<string, object>> = {};
  for (const [route, described] of [...Object.entries(OTHER_ROUTES), ...requests]) {
    const [method, path] = route.replace(":id", "{id}").split(" ") as [string, string];
    paths[path] = { ...paths[path], [method.toLowerCase()]: toOpenApiOperation(route, described) };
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
