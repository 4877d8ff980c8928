import { z } from "zod";
import type { Desk } from "../dead-letters/desk";
import { UserError } from "../errors";
import { checked } from "../queries/question";

export class NotFoundError extends UserError {}

export const body = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, { error: ({ code }) => (code === "invalid_type" ? "expected a JSON object" : undefined) });

export function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new NotFoundError(`there is no ${what}`);
  return value;
}

export function request<Schema extends z.ZodType, Answer>(
  route: `${"GET" | "POST"} /api/${string}`,
  summary: string,
  schema: Schema,
  answer: (desk: Desk, input: z.infer<Schema>, now: number) => Promise<Answer>,
) {
  return {
    route,
    summary,
    schema,
    answer: (desk: Desk, sent: unknown, now: number) => answer(desk, checked(schema, sent), now),
  };
}
