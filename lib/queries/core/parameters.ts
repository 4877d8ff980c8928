// Parses and validates the parameters of the API's routes and of the pages.
import { z } from "zod";
import { parseDuration } from "../../duration";
import { UserError } from "../../errors";
import { DIMENSIONS, mapDimensions } from "../../ledger/dimensions";
import { parseLayerParameter } from "../../ledger/facts/layer";
import { ATTEMPT_OUTCOMES, BACKGROUND_KINDS, OPERATION_OUTCOMES } from "../../ledger/facts/outcomes";
import { SIGNS } from "../../ledger/measures/signs";
import { parseRfc3339Micros } from "../../spans/timestamp";
import { SORTS } from "../../store/partition";

/** A mistake in the client's request. The message says what is wrong and how to correct it. */
export class BadRequestError extends UserError {}

/** Returns epoch milliseconds. The text may be epoch milliseconds, RFC 3339, or a relative time such as `now-15m`. */
export function parseTime(text: string, now: number): number | undefined {
  if (/^-?\d+(?:\.\d+)?$/.test(text)) return Number(text);
  const [relative, sign, written = "0s"] = /^now(?:([-+ ])(\S+))?$/.exec(text) ?? [];
  const length = parseDuration(written);
  if (relative && length !== undefined) return now + (sign === "-" ? -length : length);
  // A "+" that was not percent-encoded arrives as a space.
  const micros = parseRfc3339Micros(text.replace(/ (\d\d:?\d\d)$/, "+$1"));
  return micros === undefined ? undefined : micros / 1000;
}

export const wholeNumberSchema = (least: number, most: number) => {
  const error = `expected a whole number from ${least} to ${most}`;
  return z.coerce.number({ error }).int({ error }).min(least, { error }).max(most, { error }).optional();
};

const normalise = (word: string): string => word.replace(/[-_]/g, "").toLowerCase();

export const choiceSchema = <T extends string>(values: readonly T[]) =>
  z.preprocess(
    (sent) => values.find((value) => normalise(value) === normalise(String(sent))) ?? sent,
    z.enum(values, { error: `expected one of ${values.join(", ")}` }),
  );

const listSchema = <T extends string>(values: readonly T[]) =>
  z.preprocess((sent) => String(sent).split(/\s*,\s*/), z.array(choiceSchema(values))).optional();

const text = z.string().optional();
const time = z.union([z.string(), z.number().transform(String)]).optional();

/** A schema for free text that a person wrote. */
export const freeTextSchema = (most: number) =>
  z
    .string("expected text")
    .max(most)
    .regex(/^[^\0]*$/, "it must not hold a NUL")
    .trim();

/** The fields that say who took an action, and why. */
export const ACTOR_AND_NOTE = {
  actor: freeTextSchema(200).min(1, "say who is doing this"),
  note: freeTextSchema(5000).default(""),
};

export const SPLITS = [...DIMENSIONS, "layer"] as const;

const BACKGROUND_FILTERS = { background: choiceSchema(["all", ...BACKGROUND_KINDS]).optional(), service: text };

export const PARAMETERS = {
  selection: z.object({
    from: time,
    to: time,
    ...mapDimensions(() => text),
    layer: text,
    estimated: z.union([z.boolean(), z.stringbool()], "expected true or false").optional(),
  }),
  health: z.object({ wait: text }),
  import: z.object({ queue: text }),
  decision: z.object(
    { tookEffect: z.boolean("expected true or false"), ...ACTOR_AND_NOTE },
    "expected a JSON object with tookEffect, actor and note",
  ),
  series: z.object({ step: wholeNumberSchema(1, 366 * 86_400_000) }),
  layers: z.object({ limit: wholeNumberSchema(1, 100_000), contains: text }),
  breakdown: z.object({ by: choiceSchema(DIMENSIONS), limit: wholeNumberSchema(1, 100_000), contains: text }),
  background: z.object({ ...BACKGROUND_FILTERS, limit: wholeNumberSchema(1, 10_000) }),
  operations: z.object({
    outcome: listSchema(OPERATION_OUTCOMES),
    with: listSchema(SIGNS),
    attemptOutcome: choiceSchema(ATTEMPT_OUTCOMES).optional(),
    error: text,
    identity: choiceSchema(["explicit", "inferred"]).optional(),
    ...BACKGROUND_FILTERS,
    when: choiceSchema(["started", "active"]).optional(),
    minAttempts: wholeNumberSchema(0, 1e9),
    sort: choiceSchema(SORTS).optional(),
    limit: wholeNumberSchema(1, 10_000),
    cursor: text,
  }),
  overview: z.object({ split: choiceSchema(SPLITS).default("name") }),
  search: z.object({ q: z.string({ error: "give the text to look for" }).trim().min(1).max(2000) }),
  attempt: z.object({ attempt: z.string({ error: "give the attempt as TRACE_ID-SPAN_ID" }) }),
  export: z.object({ format: choiceSchema(["csv", "json"]).default("csv") }),
  address: z.object({ scope: text, environment: text, identity: choiceSchema(["explicit", "inferred"]).optional() }),
};

export function validateInput<Schema extends z.ZodType>(schema: Schema, sent: unknown): z.infer<Schema> {
  const { data, error } = schema.safeParse(sent);
  if (!error) return data;
  throw new BadRequestError(
    [...new Set(error.issues.map(({ path, message }) => [...path.slice(0, 1), message].join(": ")))].join("; "),
  );
}

/** Drops blank parameters, because a form sends a blank for a field that was not filled in. */
export const dropBlankParameters = (parameters: URLSearchParams): Record<string, string> =>
  Object.fromEntries([...parameters].filter(([, value]) => value !== ""));

/** A blank parameter counts as absent, except in an operation's address, where a blank is a value. */
export function parseParameters<Schema extends z.ZodType>(
  schema: Schema,
  parameters: URLSearchParams,
): z.infer<Schema> {
  return validateInput(
    schema,
    (schema as z.ZodType) === PARAMETERS.address ? Object.fromEntries(parameters) : dropBlankParameters(parameters),
  );
}

export const parseSelection = (parameters: URLSearchParams, now: number) =>
  toSelection(parseParameters(PARAMETERS.selection, parameters), now);

/** Returns a `Selection`. The type is not named here, because selection.ts imports this file. */
export function toSelection(given: z.infer<typeof PARAMETERS.selection>, now: number) {
  const { from: fromText, to: toText, layer: layerText, ...dimensions } = given;
  const read = (name: string, sent: string | undefined): number | undefined => {
    const time = sent === undefined ? undefined : parseTime(sent.trim(), now);
    if (sent === undefined || time !== undefined) return time;
    throw new BadRequestError(
      `${name}: expected epoch milliseconds, RFC 3339 with a zone (2026-03-01T14:00:00Z), or the likes of now-15m`,
    );
  };
  const from = read("from", fromText);
  const to = read("to", toText);
  if ((from ?? -Infinity) > (to ?? Infinity)) throw new BadRequestError("from is after to: swap them");
  const layer = layerText === undefined ? undefined : parseLayerParameter(layerText);
  if (layerText !== undefined && !layer)
    throw new BadRequestError("layer: expected CALLER>CALLEE, or >CALLEE for one with no caller");
  return { ...dimensions, layer, from, to };
}
