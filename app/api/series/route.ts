import { PARAMETERS, parse } from "@/lib/queries/question";
import { series } from "@/lib/queries/series";
import { totals } from "../answer";

export const GET = totals(({ store, selection, parameters }) =>
  series(store, selection, parse(PARAMETERS.series, parameters).step),
);
