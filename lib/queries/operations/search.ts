import { setImmediate } from "node:timers/promises";
import { assemble } from "../../ledger/assembly/assemble";
import type { Trace } from "../../ledger/assembly/link-messages";
import type { Rules } from "../../ledger/rules/counting-rules";
import { collectAliases } from "../../ledger/rules/operation";
import { packId, Unpacker, unpackId } from "../../spans/unpacker";
import { aliasHash } from "../../store/id-index/hashes";
import { unpackBlock } from "../../store/journal/blocks";
import type { JournalPartition } from "../../store/journal/journal";
import { positionsFor } from "../../store/journal/span-filters";
import type { Range } from "../../store/ranges";
import type { Store } from "../../store/store";

import { findAllByAddress, operationsWithHashes, recountOperations, toAddress, tracesWithIds } from "./find";
import { type Listed, type OperationItem, toOperationItems } from "./list";

export const MOST_MATCHES = 200;
const SPANS_PER_LOOK = 500_000;

export interface Matches {
  /** What the text turned out to be. */
  as: "operation id" | "trace id" | "span id" | "message id or business key" | null;
  operations: OperationItem[];
}

export const loadTrace = async (store: Store, traceId: string): Promise<Trace> =>
  (await tracesWithIds(store, [traceId]))[0] ?? { traceId, facts: [], linkMessages: [] };

/** The operations that hold any of these spans of a trace. If they are all context, then those of the whole trace. */
export async function findOwningOperations(store: Store, trace: Trace, spanIds?: Set<string>): Promise<Listed[]> {
  const { shares } = assemble(trace);
  const holding = spanIds
    ? shares.filter(({ members }) => members.some(({ fact }) => spanIds.has(unpackId(fact.spanId))))
    : [];
  const owners: Listed[] = [];
  for (const { key } of (holding.length ? holding : shares).slice(0, MOST_MATCHES))
    owners.push(...(await findAllByAddress(store, toAddress(key))));
  return owners;
}

async function traceWith(journal: JournalPartition, ranges: Range[], spanId: string): Promise<string | undefined> {
  const [spans, wanted] = [new Unpacker(), packId(spanId)];
  for (const { from, to: end } of ranges) {
    for (let to = end; to > from; to -= SPANS_PER_LOOK) {
      let traceId: string | undefined;
      const positions = { from: Math.max(from, to - SPANS_PER_LOOK), to };
      for (const block of await journal.holding(Buffer.from(spanId, "hex"), positions)) {
        spans.walk(unpackBlock(block), () => {
          if (spans.spanId === wanted) traceId = spans.traceId;
        });
        if (traceId) return traceId;
      }
      await setImmediate();
    }
  }
  return undefined;
}

async function bySpanId(store: Store, spanId: string): Promise<Listed[]> {
  for (const { journal, readLatest } of store.partitions) {
    const ranges = await positionsFor(readLatest(), packId(spanId), (await journal.end()) + 1);
    const traceId = await traceWith(journal, ranges, spanId);
    if (traceId) return findOwningOperations(store, await loadTrace(store, traceId), new Set([spanId]));
  }
  return [];
}

async function byAlias(store: Store, rules: Rules, alias: string, now: number): Promise<Listed[]> {
  const filed = (await operationsWithHashes(store, [aliasHash(alias)])).slice(-MOST_MATCHES);
  const judged = await recountOperations(
    { store, rules },
    filed.map(({ record }) => record),
    now,
  );
  return filed.filter((_, at) => judged[at] && collectAliases(judged[at])?.has(alias));
}

/** Looks text up as every kind of id, whatever the window. */
export async function search(store: Store, rules: Rules, typed: string, now: number): Promise<Matches> {
  const text = typed.trim();
  // A whole traceparent, as copied from a log, is its trace's id.
  const hex = (/^00-(\w{32})-\w{16}-\w\w$/.exec(text)?.[1] ?? text).toLowerCase();
  const ways: [Matches["as"], () => Promise<Listed[]>][] = [
    ["operation id", () => findAllByAddress(store, { id: text })],
    ["message id or business key", () => byAlias(store, rules, text, now)],
    [
      "trace id",
      async () =>
        /^[0-9a-f]{16,32}$/.test(hex) ? findOwningOperations(store, await loadTrace(store, hex.padStart(32, "0"))) : [],
    ],
  ];
  let as: Matches["as"] = null;
  const found = new Map<string, Listed>();
  for (const [kind, look] of ways) {
    for (const listed of await look()) {
      as ??= kind;
      found.set(listed.record.key.text, listed);
    }
  }
  const matches = found.size === 0 && /^[0-9a-f]{16}$/.test(hex) ? await bySpanId(store, hex) : [...found.values()];
  const newest = matches.sort((a, b) => b.account.startedAt - a.account.startedAt).slice(0, MOST_MATCHES);
  return { as: as ?? (newest.length ? "span id" : null), operations: await toOperationItems(store, newest, now) };
}
