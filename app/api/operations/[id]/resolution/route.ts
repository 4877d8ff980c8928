import { signedBy } from "@/lib/access/person";
import { PARAMETERS, validateInput } from "@/lib/queries/core/parameters";
import { queryOperation } from "@/lib/queries/operations/detail";
import { toAddress } from "@/lib/queries/operations/find";
import { resolveOperation } from "@/lib/queries/operations/uncertain";
import { errorResponse } from "../../../define-route";
import { defineOperationRoute } from "../define-operation-route";

export const POST = defineOperationRoute(async (operation, { store, rules, request, person, now }) => {
  const decision = validateInput(
    PARAMETERS.decision,
    await request.json().then(
      (sent) => ({ ...sent, ...signedBy(person) }),
      () => null,
    ),
  );
  if (operation.decision.outcome !== "uncertain" && operation.decision.reason !== "resolved") {
    return errorResponse(409, `this operation is ${operation.decision.outcome}, not uncertain: a span has settled it`);
  }
  await resolveOperation(store, operation, decision, now);
  return queryOperation(store, rules, toAddress(operation.key), Date.now());
});
