import { queryBreakdown } from "@/lib/queries/core/breakdown";
import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { defineTotalsRoute } from "../define-route";

export const GET = defineTotalsRoute(({ store, selection, parameters }) => {
  const { by, limit, contains } = parse(PARAMETERS.breakdown, parameters);
  return queryBreakdown(store, selection, by, limit, { contains });
});
