import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { search } from "@/lib/queries/operations/search";
import { defineRoute } from "../define-route";

export const GET = defineRoute(({ store, rules, parameters, now }) =>
  search(store, rules, parseParameters(PARAMETERS.search, parameters).q, now),
);
