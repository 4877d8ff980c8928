import { signedBy } from "@/lib/access/person";
import { given } from "@/lib/queries/core/parameters";
import { type AnswerTo, REQUESTS, type RequestName } from "@/lib/requests";
import { NotFoundError } from "@/lib/requests/request";
import { answer, failure } from "./answer";

type RouteHandler = (request: Request, context: { params: Promise<{ id?: string }> }) => Promise<Response>;

/** The route of one of the requests. Its input is the query or the body, and any id in the path. */
export function requested<Name extends RequestName>(
  name: Name,
  respond: (result: AnswerTo<Name>) => object = (result) => result,
): RouteHandler {
  return (request, { params }) =>
    answer(async ({ store, rules, config, parameters, person, now }) => {
      const sent = request.method === "POST" ? await request.json().catch(() => null) : given(parameters);
      const input =
        sent?.constructor === Object
          ? { ...sent, ...(await params), ...("actor" in REQUESTS[name].schema.shape && signedBy(person)) }
          : sent;
      try {
        return respond((await REQUESTS[name].answer({ store, rules, config }, input, now)) as AnswerTo<Name>);
      } catch (error) {
        if (error instanceof NotFoundError) return failure(404, error.message);
        throw error;
      }
    })(request);
}
