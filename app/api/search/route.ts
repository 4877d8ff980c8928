import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { search } from "@/lib/queries/operations/search";
import { defineRoute } from "../define-route";

export const GET = defineRoute(({ store, rules, parameters, now }) =>
  search(store, rules, parse(PARAMETERS.search, parameters).q, now),
);
