import type { Operation } from "@/lib/ledger/rules/operation";
import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { findOperation } from "@/lib/queries/operations/detail";
import { defineRoute, errorResponse, type RouteRequest } from "../../define-route";

const MATCHES_SHOWN = 100;

/**
 * Makes a route about the operation whose id is in the path. It answers 404 if none has that id, and 409 if several do.
 */
export const defineOperationRoute = (
  handle: (operation: Operation, routeRequest: RouteRequest) => Promise<object>,
): ReturnType<typeof defineRoute> =>
  defineRoute(async (routeRequest) => {
    const { store, rules, request, parameters, now } = routeRequest;
    const id = decodeURIComponent(new URL(request.url).pathname.split("/")[3] as string);
    const found = await findOperation(store, rules, { id, ...parseParameters(PARAMETERS.address, parameters) }, now);
    if (!("matches" in found)) return handle(found, routeRequest);
    const { matches } = found;
    if (matches.length === 0)
      return errorResponse(404, "no operation has this id: check it, and its scope and environment");
    return errorResponse(409, `${matches.length} operations have this id: choose one with scope or environment`, {
      matches: matches.slice(0, MATCHES_SHOWN),
    });
  });
