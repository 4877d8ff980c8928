import { z } from "zod";
import type { AppContext } from "../dead-letters/context";
import { UserError } from "../errors";
import { validateInput } from "../queries/core/parameters";

export class NotFoundError extends UserError {}

/** Makes the schema of a JSON body, which refuses unknown keys. */
export const bodySchema = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, { error: ({ code }) => (code === "invalid_type" ? "expected a JSON object" : undefined) });

/** Returns `value`, or throws an error that the API turns into a 404. `what` names the missing thing. */
export function requireFound<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new NotFoundError(`there is no ${what}`);
  return value;
}

/** Defines a request. The returned `answer` validates its input with `schema` before it calls the given `answer`. */
export function defineRequest<Schema extends z.ZodType, Answer>(
  route: `${"GET" | "POST"} /api/${string}`,
  summary: string,
  schema: Schema,
  answer: (app: AppContext, input: z.infer<Schema>, now: number) => Promise<Answer>,
) {
  return {
    route,
    summary,
    schema,
    answer: (app: AppContext, sent: unknown, now: number) => answer(app, validateInput(schema, sent), now),
  };
}
