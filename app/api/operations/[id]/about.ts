import type { Operation } from "@/lib/ledger/rules/operation";
import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { findOperation } from "@/lib/queries/operations/detail";
import { answer, failure, type RouteRequest } from "../../answer";

const MATCHES_SHOWN = 100;

/** A route about the one operation that its path names. */
export const about = (ask: (operation: Operation, asked: RouteRequest) => Promise<object>): ReturnType<typeof answer> =>
  answer(async (asked) => {
    const { store, rules, request, parameters, now } = asked;
    const id = decodeURIComponent(new URL(request.url).pathname.split("/")[3] as string);
    const found = await findOperation(store, rules, { id, ...parse(PARAMETERS.address, parameters) }, now);
    if (!("matches" in found)) return ask(found, asked);
    const { matches } = found;
    if (matches.length === 0) return failure(404, "no operation has this id: check it, and its scope and environment");
    return failure(409, `${matches.length} operations have this id: choose one with scope or environment`, {
      matches: matches.slice(0, MATCHES_SHOWN),
    });
  });
