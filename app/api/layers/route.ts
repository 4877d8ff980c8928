import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { queryLayers } from "@/lib/queries/layers/layers";
import { totals } from "../answer";

export const GET = totals(({ store, selection, parameters }) => {
  const { limit, contains } = parse(PARAMETERS.layers, parameters);
  return queryLayers(store, selection, limit, { contains });
});
