import { z } from "zod";

export const numeric = (schema: z.ZodNumber) =>
  z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), schema);

export const text = z.string().min(1);

/** One need not be written as a list. */
export const texts = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(text));

export const listOf = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => value ?? [], z.array(item));

/** A heading with nothing under it is as good as none. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => value ?? {}, z.strictObject(shape));
