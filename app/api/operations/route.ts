import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { queryOperations } from "@/lib/queries/operations/list";
import { defineRoute } from "../define-route";

export const GET = defineRoute(({ store, selection, parameters, now }) =>
  queryOperations(store, selection, parseParameters(PARAMETERS.operations, parameters), now),
);
