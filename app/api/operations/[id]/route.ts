import { operation } from "@/lib/queries/operation";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { answer, failure } from "../../answer";

const MATCHES_SHOWN = 100;

export const GET = answer(async ({ store, rules, request, parameters, now }) => {
  const id = decodeURIComponent(new URL(request.url).pathname.split("/")[3] as string);
  const found = await operation(store, rules, { id, ...parse(PARAMETERS.address, parameters) }, now);
  if (!("matches" in found)) return found;
  const { matches } = found;
  if (matches.length === 0) return failure(404, "no operation has this id: check it, and its scope and environment");
  return failure(409, `${matches.length} operations have this id: choose one with scope or environment`, {
    matches: matches.slice(0, MATCHES_SHOWN),
  });
});
