import { queryOperationResubmits } from "@/lib/queries/resubmits/operation";
import { defineOperationRoute } from "../define-operation-route";

export const GET = defineOperationRoute((operation, { store, rules, config, now }) =>
  queryOperationResubmits({ store, rules, config }, operation, now),
);
