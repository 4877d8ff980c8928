import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { loadAttemptSpans } from "@/lib/queries/operations/spans";
import { errorResponse } from "../../../define-route";
import { defineOperationRoute } from "../define-operation-route";

export const GET = defineOperationRoute(async (operation, { store, parameters }) => {
  const [traceId = "", spanId = ""] = parseParameters(PARAMETERS.attempt, parameters).attempt.split("-");
  const spans = await loadAttemptSpans(store, operation, traceId, spanId);
  return spans.length
    ? { spans }
    : errorResponse(404, "the operation has no such attempt: give it as TRACE_ID-SPAN_ID");
});
