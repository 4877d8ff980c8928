import { z } from "zod";
import { addressOf } from "@/lib/queries/find";
import { operation } from "@/lib/queries/operation";
import { checked, SIGNED } from "@/lib/queries/question";
import { resolve } from "@/lib/queries/uncertain";
import { failure } from "../../../answer";
import { about } from "../about";

const decision = z.object(
  {
    tookEffect: z.boolean("expected true or false"),
    ...SIGNED,
  },
  "expected a JSON object with tookEffect, actor and note",
);

export const POST = about(async (judged, { store, rules, request, now }) => {
  const decided = checked(decision, await request.json().catch(() => null));
  if (judged.verdict.outcome !== "uncertain" && judged.verdict.reason !== "resolved") {
    return failure(409, `this operation is ${judged.verdict.outcome}, not uncertain: a span has settled it`);
  }
  await resolve(store, judged, decided, now);
  return operation(store, rules, addressOf(judged.key), Date.now());
});
