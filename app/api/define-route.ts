// What every API route shares: parsing the request, and turning a result or an error into a response.
import { type Person, readPersonHeader } from "@/lib/access/person";
import { isUnavailable } from "@/lib/errors";
import { BadRequestError, parseSelection } from "@/lib/queries/core/parameters";
import type { Selection } from "@/lib/queries/core/selection";
import { queryTimeResolution } from "@/lib/queries/core/time-resolution";
import { type Runtime, runtime } from "@/lib/runtime";

export interface RouteRequest extends Runtime {
  request: Request;
  /** The person who is signed in, or null if this server has no sign-in. */
  person: Person | null;
  parameters: URLSearchParams;
  selection: Selection;
  /** The time of the request, in epoch milliseconds. */
  now: number;
}

export const errorResponse = (status: number, error: string, details?: object): Response =>
  Response.json({ error, ...details }, { status });

/**
 * Makes a route that sends the result of `handle` as JSON, unless the result is already a Response. An invalid request
 * gets a 400 that says what is wrong, and a store that cannot be reached gives a 503.
 */
export function defineRoute(
  handle: (routeRequest: RouteRequest) => Promise<object>,
): (request: Request) => Promise<Response> {
  return async (request) => {
    try {
      const parameters = new URL(request.url).searchParams;
      const now = Date.now();
      const result = await handle({
        ...runtime(),
        request,
        person: readPersonHeader(request.headers),
        parameters,
        now,
        selection: parseSelection(parameters, now),
      });
      return result instanceof Response ? result : Response.json(result, { headers: { "cache-control": "no-store" } });
    } catch (error) {
      if (error instanceof BadRequestError) return errorResponse(400, error.message);
      if (isUnavailable(error)) return errorResponse(503, `${error.message}: try again`, { status: "failing" });
      throw error;
    }
  };
}

/** Makes a route for totals. Its answer also has `resolutionMs`, the smallest time step that the window is known in. */
export const defineTotalsRoute = (handle: Parameters<typeof defineRoute>[0]): ReturnType<typeof defineRoute> =>
  defineRoute(async (routeRequest) => ({
    ...(await handle(routeRequest)),
    resolutionMs: await queryTimeResolution(routeRequest.store, routeRequest.selection),
  }));
