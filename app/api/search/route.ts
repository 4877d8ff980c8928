import { searchEverything } from "@/lib/dead-letters/audit/search";
import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { defineRoute } from "../define-route";

export const GET = defineRoute(({ store, rules, config, parameters, now }) =>
  searchEverything({ store, rules, config }, parseParameters(PARAMETERS.search, parameters).q, now),
);
