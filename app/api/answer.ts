import { type Person, personIn } from "@/lib/access/person";
import { isUnavailable } from "@/lib/errors";
import { BadQuestionError, selectionOf } from "@/lib/queries/question";
import { resolutionOf } from "@/lib/queries/resolution";
import type { Selection } from "@/lib/queries/selection";
import { type Runtime, runtime } from "@/lib/runtime";

export interface Asked extends Runtime {
  request: Request;
  /** Null where there is no sign-in. */
  person: Person | null;
  parameters: URLSearchParams;
  selection: Selection;
  /** Epoch milliseconds. */
  now: number;
}

export const failure = (status: number, error: string, more?: object): Response =>
  Response.json({ error, ...more }, { status });

/** A route that gives what `ask` gives as JSON, or a 400 that says what was wrong with the question. */
export function answer(ask: (asked: Asked) => Promise<object>): (request: Request) => Promise<Response> {
  return async (request) => {
    try {
      const parameters = new URL(request.url).searchParams;
      const now = Date.now();
      const result = await ask({
        ...runtime(),
        request,
        person: personIn(request.headers),
        parameters,
        now,
        selection: selectionOf(parameters, now),
      });
      return result instanceof Response ? result : Response.json(result, { headers: { "cache-control": "no-store" } });
    } catch (error) {
      if (error instanceof BadQuestionError) return failure(400, error.message);
      if (isUnavailable(error)) return failure(503, `${error.message}: try again`, { status: "failing" });
      throw error;
    }
  };
}

/** The same for totals, which also state how finely their window is known. */
export const totals = (ask: Parameters<typeof answer>[0]): ReturnType<typeof answer> =>
  answer(async (asked) => ({ ...(await ask(asked)), resolutionMs: await resolutionOf(asked.store, asked.selection) }));
