import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { queryOperations } from "@/lib/queries/operations/list";
import { answer } from "../answer";

export const GET = answer(({ store, selection, parameters, now }) =>
  queryOperations(store, selection, parse(PARAMETERS.operations, parameters), now),
);
