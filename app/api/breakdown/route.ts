import { queryBreakdown } from "@/lib/queries/core/breakdown";
import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { defineTotalsRoute } from "../define-route";

export const GET = defineTotalsRoute(({ store, selection, parameters }) => {
  const { by, limit, contains } = parseParameters(PARAMETERS.breakdown, parameters);
  return queryBreakdown(store, selection, by, limit, { contains });
});
