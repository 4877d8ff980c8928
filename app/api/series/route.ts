import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { querySeries } from "@/lib/queries/core/series";
import { defineTotalsRoute } from "../define-route";

export const GET = defineTotalsRoute(({ store, selection, parameters }) =>
  querySeries(store, selection, parseParameters(PARAMETERS.series, parameters).step),
);
