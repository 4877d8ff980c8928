import { type Person, readPersonHeader } from "@/lib/access/person";
import { isUnavailable } from "@/lib/errors";
import { BadQuestionError, parseSelection } from "@/lib/queries/core/parameters";
import type { Selection } from "@/lib/queries/core/selection";
import { queryTimeResolution } from "@/lib/queries/core/time-resolution";
import { type Runtime, runtime } from "@/lib/runtime";

export interface RouteRequest extends Runtime {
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
export function answer(ask: (asked: RouteRequest) => Promise<object>): (request: Request) => Promise<Response> {
  return async (request) => {
    try {
      const parameters = new URL(request.url).searchParams;
      const now = Date.now();
      const result = await ask({
        ...runtime(),
        request,
        person: readPersonHeader(request.headers),
        parameters,
        now,
        selection: parseSelection(parameters, now),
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
  answer(async (asked) => ({
    ...(await ask(asked)),
    resolutionMs: await queryTimeResolution(asked.store, asked.selection),
  }));
