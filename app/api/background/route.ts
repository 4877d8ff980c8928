import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { queryBackground } from "@/lib/queries/overview/background";
import { defineTotalsRoute } from "../define-route";

export const GET = defineTotalsRoute(({ store, selection, parameters }) =>
  queryBackground(store, selection, parseParameters(PARAMETERS.background, parameters)),
);
