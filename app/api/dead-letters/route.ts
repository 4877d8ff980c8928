import { defineRequestRoute } from "../define-request-route";
import { defineRoute, errorResponse } from "../define-route";
import { importBody } from "../import-body";

export const GET = defineRequestRoute("list");

/** An application may delete its own copy when it gets a 200, so the answer is an error if anything was not stored. */
export const POST = defineRoute(async (routeRequest) => {
  const { deadLetters, newDeadLetters, lacking, problems } = await importBody(routeRequest, true);
  const stored = { deadLetters, newDeadLetters, lacking };
  const cause = problems[0]?.cause ?? (deadLetters === 0 && "the body holds no dead letter");
  return cause ? errorResponse(400, cause, { ...stored, problems }) : stored;
});
