import type { Operation } from "../../ledger/rules/operation";
import { buildStandaloneAccount } from "../operations/detail";
import type { OperationResubmits, ResubmitPair } from "./answers";
import { mayBeRepeated } from "./repeats";
import type { ReceivedRequest } from "./request-reader";
import { type ResubmitContext, ResubmitSearch, type ResubmitVerdict } from "./search";

async function followOne(search: ResubmitSearch, request: ReceivedRequest): Promise<ResubmitVerdict> {
  return ((await search.follow([request])) ?? ["tooBusy"])[0];
}

/** The earlier request is judged by its own surroundings, so that the pages of both operations say the same. */
async function followPrevious(search: ResubmitSearch, request: ReceivedRequest): Promise<ResubmitVerdict> {
  const previous = await search.findPrevious(request);
  if (typeof previous !== "object") return previous;
  if (!mayBeRepeated(previous.operation.account)) return undefined;
  const verdict = await followOne(search, previous.request);
  return typeof verdict === "object" && verdict.next.request.traceId !== request.traceId ? undefined : verdict;
}

/** Finds the request that an operation likely repeats, and the request that likely repeats the operation. */
export async function queryOperationResubmits(
  context: ResubmitContext,
  operation: Operation,
  now: number,
): Promise<OperationResubmits> {
  const search = new ResubmitSearch(context);
  const [request] = await search.readRequests([operation]);
  if (typeof request !== "object") return { resubmitOf: null, resubmittedAs: null, unknown: request ?? null };
  const [account] = buildStandaloneAccount(operation, context.rules);
  const after = mayBeRepeated(account) ? await followOne(search, request) : undefined;
  const before = await followPrevious(search, request);
  const toPair = async (verdict: ResubmitVerdict): Promise<ResubmitPair | null> =>
    typeof verdict === "object" ? ((await search.toPairs([verdict], now))[0] as ResubmitPair) : null;
  return {
    resubmitOf: await toPair(before),
    resubmittedAs: await toPair(after),
    unknown: [after, before].find((verdict) => typeof verdict === "string") ?? null,
  };
}
