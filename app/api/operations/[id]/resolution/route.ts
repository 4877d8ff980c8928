import { signedBy } from "@/lib/access/person";
import { checked, PARAMETERS } from "@/lib/queries/core/parameters";
import { queryOperation } from "@/lib/queries/operations/detail";
import { toAddress } from "@/lib/queries/operations/find";
import { resolveOperation } from "@/lib/queries/operations/uncertain";
import { failure } from "../../../answer";
import { about } from "../about";

export const POST = about(async (judged, { store, rules, request, person, now }) => {
  const decided = checked(
    PARAMETERS.decision,
    await request.json().then(
      (sent) => ({ ...sent, ...signedBy(person) }),
      () => null,
    ),
  );
  if (judged.verdict.outcome !== "uncertain" && judged.verdict.reason !== "resolved") {
    return failure(409, `this operation is ${judged.verdict.outcome}, not uncertain: a span has settled it`);
  }
  await resolveOperation(store, judged, decided, now);
  return queryOperation(store, rules, toAddress(judged.key), Date.now());
});
