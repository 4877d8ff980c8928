import { breakdown } from "@/lib/queries/breakdown";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { totals } from "../answer";

export const GET = totals(({ store, selection, parameters }) => {
  const { by, limit, contains } = parse(PARAMETERS.breakdown, parameters);
  return breakdown(store, selection, by, limit, { contains });
});
