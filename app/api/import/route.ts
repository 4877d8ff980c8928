import { defineRoute, errorResponse } from "../define-route";
import { importBody } from "../import-body";

export const POST = defineRoute(async (routeRequest) =>
  routeRequest.request.body
    ? importBody(routeRequest)
    : errorResponse(400, "send a trace file or a dead-letter export as the body"),
);
