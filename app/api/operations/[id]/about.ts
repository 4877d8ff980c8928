import type { Operation } from "@/lib/ledger/operation";
import { judgedAt } from "@/lib/queries/operation";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { type Asked, answer, failure } from "../../answer";

const MATCHES_SHOWN = 100;

/** A route about the one operation that its path names. */
export const about = (ask: (operation: Operation, asked: Asked) => Promise<object>): ReturnType<typeof answer> =>
  answer(async (asked) => {
    const { store, rules, request, parameters, now } = asked;
    const id = decodeURIComponent(new URL(request.url).pathname.split("/")[3] as string);
    const found = await judgedAt(store, rules, { id, ...parse(PARAMETERS.address, parameters) }, now);
    if (!("matches" in found)) return ask(found, asked);
    const { matches } = found;
    if (matches.length === 0) return failure(404, "no operation has this id: check it, and its scope and environment");
    return failure(409, `${matches.length} operations have this id: choose one with scope or environment`, {
      matches: matches.slice(0, MATCHES_SHOWN),
    });
  });
