// Small schemas from which the configuration's sections and the brokers' declarations are built.
import { z } from "zod";
import { parseDuration } from "./duration";

export const numeric = (schema: z.ZodNumber) =>
  z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), schema);

export const positive = (most: number) => numeric(z.number().positive().max(most));

export const text = z.string().min(1);

/** A list of strings. A single string need not be written as a list. */
export const texts = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(text));

export const oneOrMany = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => value ?? [], z.array(item));

/** A group of keys. A heading with nothing under it means the same as no heading. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => value ?? {}, z.strictObject(shape));

/** A string in which `${NAME}` is replaced by that environment variable, so that the file need not hold a password. */
export const secret = text.transform((written, context) =>
  written.replace(/\$\{(\w+)\}/g, (_, name: string) => {
    if (!process.env[name])
      context.addIssue({ code: "custom", message: `the environment variable ${name} is not set` });
    return process.env[name] ?? "";
  }),
);

export const address = (protocol: RegExp, example: string) =>
  secret.pipe(z.url({ protocol, error: `expected an address such as ${example}` }));

const A_DURATION = "expected a duration with its unit, such as 90s, 5m, 2h or 7d";

/** A duration with its unit, parsed to milliseconds. */
export const duration = z
  .string(A_DURATION)
  .refine((written) => parseDuration(written) !== undefined, A_DURATION)
  .transform((written) => parseDuration(written) as number);

/** A percentage such as 5%, parsed to a share. */
export const percent = (error?: string) =>
  z
    .string(error)
    .regex(/^\d+(?:\.\d+)? ?%$/, error)
    .transform((written) => Number.parseFloat(written) / 100);

export const haveDistinctNames = (all: { name: string }[]): boolean =>
  new Set(all.map(({ name }) => name)).size === all.length;
export const SAME_NAME = "two have the same name: give one a name of its own";
