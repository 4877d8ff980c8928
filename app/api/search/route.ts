import { PARAMETERS, parse } from "@/lib/queries/question";
import { search } from "@/lib/queries/search";
import { answer } from "../answer";

export const GET = answer(({ store, parameters, now }) => search(store, parse(PARAMETERS.search, parameters).q, now));
