import { layers } from "@/lib/queries/layers";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { totals } from "../answer";

export const GET = totals(({ store, selection, parameters }) => {
  const { limit, contains } = parse(PARAMETERS.layers, parameters);
  return layers(store, selection, limit, { contains });
});
