import { signedBy } from "@/lib/access/person";
import { addressOf } from "@/lib/queries/find";
import { operation } from "@/lib/queries/operation";
import { checked, PARAMETERS } from "@/lib/queries/question";
import { resolve } from "@/lib/queries/uncertain";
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
  await resolve(store, judged, decided, now);
  return operation(store, rules, addressOf(judged.key), Date.now());
});
