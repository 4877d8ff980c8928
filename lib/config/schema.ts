import { z } from "zod";
import { ATTEMPT_OUTCOMES } from "../ledger/facts/outcomes";
import { NAMES } from "../ledger/facts/vocabulary";
import type { Rules } from "../ledger/rules/counting-rules";
import { LOWEST_RATE } from "../ledger/rules/sampling";
import { numeric, oneOrMany, percent, section, text, texts } from "../schema-parts";
import { accessSchema } from "./access";
import { alertsSchema } from "./alerts";
import { deadLettersSchema } from "./dead-letters";
import { forwardSchema } from "./forward";
import { retentionSchema } from "./retention";

const price = numeric(z.number().min(0).max(1e12));

const layer = { from: text.nullable().optional(), to: text.optional() };
const target = { operation: text.optional(), ...layer };
const A_SOURCE = "expected complete, sampled, unknown, or the share of traces that is kept, from 0.0001% to 100%";
const completeness = z.union(
  [
    z.enum(["complete", "sampled", "unknown"]),
    percent()
      .pipe(z.number().min(LOWEST_RATE).max(1))
      .transform((share) => (share === 1 ? ("complete" as const) : share)),
  ],
  A_SOURCE,
);

const rate = z
  .strictObject({ ...layer, perAttempt: price, perSecond: price })
  .partial()
  .refine(
    ({ perAttempt, perSecond }) => perAttempt !== undefined || perSecond !== undefined,
    "give perAttempt, perSecond or both",
  );

const origin = text.refine(
  (value) => URL.canParse(value) && new URL(value).origin === value,
  "expected an origin with no path, such as https://shop.example.com",
);

export const configSchema = section({
  /** Editors use this key to find the JSON Schema. */
  $schema: text.optional(),
  cost: section({ unit: z.preprocess((value) => value ?? undefined, text.optional()), rates: oneOrMany(rate) }),
  attributes: z.preprocess((value) => value ?? {}, z.partialRecord(z.enum(NAMES), texts)),
  deadlines: oneOrMany(z.strictObject({ ...target, afterMs: numeric(z.number().positive().max(1e12)) })),
  ignore: oneOrMany(
    z
      .strictObject({ ...target, service: text.optional(), span: text.optional() })
      .refine((rule) => Object.keys(rule).length > 0, "say what to ignore"),
  ),
  errors: oneOrMany(
    z.strictObject({ ...target, error: z.union([text, z.int().transform(String)]), outcome: z.enum(ATTEMPT_OUTCOMES) }),
  ),
  sources: section({ default: completeness.default("unknown"), services: z.record(text, completeness).default({}) }),
  otlp: section({ allowedOrigins: z.array(origin).default([]), maxBacklog: z.int().min(1).default(2_000_000) }),
  forward: forwardSchema,
  deadLetters: deadLettersSchema,
  alerts: alertsSchema,
  access: accessSchema,
  retention: retentionSchema,
  publicUrl: origin.optional(),
  traceLinks: z
    .array(
      z.strictObject({
        name: text,
        url: z.url({ protocol: /^https?$/ }).includes("{traceId}", "it must contain {traceId}"),
      }),
    )
    .default([]),
  allowedHosts: z.array(z.hostname().toLowerCase()).default([]),
});

export type Config = z.infer<typeof configSchema>;

export const countingRules = ({ attributes, cost, deadlines, ignore, errors, sources }: Config): Rules => ({
  mapping: attributes,
  rates: cost.rates,
  deadlines,
  ignore,
  errors,
  ...([sources.default, ...Object.values(sources.services)].some((each) => typeof each === "number") && { sources }),
});
