import { PARAMETERS, parse } from "@/lib/queries/question";
import { search } from "@/lib/queries/search";
import { answer } from "../answer";

export const GET = answer(({ store, rules, parameters, now }) =>
  search(store, rules, parse(PARAMETERS.search, parameters).q, now),
);
