import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { search } from "@/lib/queries/operations/search";
import { answer } from "../answer";

export const GET = answer(({ store, rules, parameters, now }) =>
  search(store, rules, parse(PARAMETERS.search, parameters).q, now),
);
