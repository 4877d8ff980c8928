import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { querySeries } from "@/lib/queries/core/series";
import { totals } from "../answer";

export const GET = totals(({ store, selection, parameters }) =>
  querySeries(store, selection, parse(PARAMETERS.series, parameters).step),
);
