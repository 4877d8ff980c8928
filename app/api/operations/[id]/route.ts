import { queryOperationDeadLetters } from "@/lib/dead-letters/audit/list";
import { buildOperationDetail } from "@/lib/queries/operations/detail";
import { defineOperationRoute } from "./define-operation-route";

export const GET = defineOperationRoute(async (operation, { store, rules, now }) => ({
  ...(await buildOperationDetail(store, rules, operation, now)),
  deadLetters: await queryOperationDeadLetters(store, operation.key),
}));
