import { assemble } from "../../ledger/assembly/assemble";
import type { Trace } from "../../ledger/assembly/link-messages";
import type { Rules } from "../../ledger/rules/counting-rules";
import { collectAliases } from "../../ledger/rules/operation";
import { unpackId } from "../../spans/unpacker";
import { aliasHash } from "../../store/hashes";
import type { Store } from "../../store/store";
import { findTraceIdBySpanId, findTraces } from "../../store/traces";
import { findAllByAddress, findOperationsByHash, recountOperations, toAddress } from "./find";
import { type ListedOperation, type OperationItem, toOperationItems } from "./list";

export const MOST_MATCHES = 200;

export interface Matches {
  /** What the text turned out to be. */
  as: "operation id" | "trace id" | "span id" | "message id or business key" | null;
  operations: OperationItem[];
}

export const loadTrace = async (store: Store, traceId: string): Promise<Trace> =>
  (await findTraces(store, [traceId]))[0] ?? { traceId, facts: [], linkMessages: [] };

/**
 * Finds the operations that hold any of these spans. If all the spans are context, it finds those of the whole trace.
 */
export async function findOwningOperations(
  store: Store,
  trace: Trace,
  spanIds?: Set<string>,
): Promise<ListedOperation[]> {
  const { shares } = assemble(trace);
  const holding = spanIds
    ? shares.filter(({ members }) => members.some(({ fact }) => spanIds.has(unpackId(fact.spanId))))
    : [];
  const owners: ListedOperation[] = [];
  for (const { key } of (holding.length ? holding : shares).slice(0, MOST_MATCHES))
    owners.push(...(await findAllByAddress(store, toAddress(key))));
  return owners;
}

async function findBySpanId(store: Store, spanId: string): Promise<ListedOperation[]> {
  const traceId = await findTraceIdBySpanId(store, spanId);
  return traceId ? findOwningOperations(store, await loadTrace(store, traceId), new Set([spanId])) : [];
}

async function findByAlias(store: Store, rules: Rules, alias: string, now: number): Promise<ListedOperation[]> {
  const candidates = (await findOperationsByHash(store, [aliasHash(alias)])).slice(-MOST_MATCHES);
  const recounted = await recountOperations(
    { store, rules },
    candidates.map(({ record }) => record),
    now,
  );
  return candidates.filter((_, at) => recounted[at] && collectAliases(recounted[at])?.has(alias));
}

/** Looks the text up as every kind of id. The search is not limited to a window. */
export async function search(store: Store, rules: Rules, typed: string, now: number): Promise<Matches> {
  const text = typed.trim();
  // For a whole traceparent, as copied from a log, search for its trace id.
  const hex = (/^00-(\w{32})-\w{16}-\w\w$/.exec(text)?.[1] ?? text).toLowerCase();
  const searches: [Matches["as"], () => Promise<ListedOperation[]>][] = [
    ["operation id", () => findAllByAddress(store, { id: text })],
    ["message id or business key", () => findByAlias(store, rules, text, now)],
    [
      "trace id",
      async () =>
        /^[0-9a-f]{16,32}$/.test(hex) ? findOwningOperations(store, await loadTrace(store, hex.padStart(32, "0"))) : [],
    ],
  ];
  let as: Matches["as"] = null;
  const found = new Map<string, ListedOperation>();
  for (const [kind, find] of searches) {
    for (const listed of await find()) {
      as ??= kind;
      found.set(listed.record.key.text, listed);
    }
  }
  const matches = found.size === 0 && /^[0-9a-f]{16}$/.test(hex) ? await findBySpanId(store, hex) : [...found.values()];
  const newest = matches.sort((a, b) => b.account.startedAt - a.account.startedAt).slice(0, MOST_MATCHES);
  return { as: as ?? (newest.length ? "span id" : null), operations: await toOperationItems(store, newest, now) };
}
