import { z } from "zod";
import { sourceSchema } from "../brokers";
import { oneOrMany, positive, section, text, texts } from "../schema-parts";

export const deadLettersSchema = section({
  unclaimedHours: positive(10_000).default(2),
  unresolvedHours: positive(10_000).default(4),
  payloads: z.enum(["masked", "omitted", "whole"]).default("masked"),
  operationId: texts.default([]),
  deduplicating: texts.default([]),
  keyFile: text.optional(),
  sources: oneOrMany(sourceSchema).refine(
    (all) => new Set(all.map(({ name }) => name)).size === all.length,
    "two have the same name: give one a name of its own",
  ),
});
