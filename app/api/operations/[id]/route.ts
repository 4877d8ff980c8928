import { queryOperationDeadLetters } from "@/lib/dead-letters/audit/list";
import { buildOperationDetail } from "@/lib/queries/operations/detail";
import { about } from "./about";

export const GET = about(async (operation, { store, rules, now }) => ({
  ...(await buildOperationDetail(store, rules, operation, now)),
  deadLetters: await queryOperationDeadLetters(store, operation.key),
}));
