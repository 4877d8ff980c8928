import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { queryLayers } from "@/lib/queries/layers/layers";
import { defineTotalsRoute } from "../define-route";

export const GET = defineTotalsRoute(({ store, selection, parameters }) => {
  const { limit, contains } = parseParameters(PARAMETERS.layers, parameters);
  return queryLayers(store, selection, limit, { contains });
});
