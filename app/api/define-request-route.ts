import { signedBy } from "@/lib/access/person";
import { dropBlankParameters } from "@/lib/queries/core/parameters";
import { type AnswerTo, REQUESTS, type RequestName } from "@/lib/requests";
import { NotFoundError } from "@/lib/requests/request";
import { defineRoute, errorResponse } from "./define-route";

type RouteHandler = (request: Request, context: { params: Promise<{ id?: string }> }) => Promise<Response>;

/**
 * Makes the route for an entry of `REQUESTS`. The request's input is the query of a GET or the body of a POST, together
 * with any id in the path.
 */
export function defineRequestRoute<Name extends RequestName>(
  name: Name,
  respond: (result: AnswerTo<Name>) => object = (result) => result,
): RouteHandler {
  return (request, { params }) =>
    defineRoute(async ({ store, rules, config, parameters, person, now }) => {
      const sent = request.method === "POST" ? await request.json().catch(() => null) : dropBlankParameters(parameters);
      // In a GET, `actor` is a filter and not the person who asks.
      const isSigned = request.method === "POST" && "actor" in REQUESTS[name].schema.shape;
      const input =
        sent?.constructor === Object ? { ...sent, ...(await params), ...(isSigned && signedBy(person)) } : sent;
      try {
        return respond((await REQUESTS[name].answer({ store, rules, config }, input, now)) as AnswerTo<Name>);
      } catch (error) {
        if (error instanceof NotFoundError) return errorResponse(404, error.message);
        throw error;
      }
    })(request);
}
