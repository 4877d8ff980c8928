import { assemble } from "../../ledger/assembly/assemble";
import type { Trace } from "../../ledger/assembly/link-messages";
import type { Identity, OperationKey } from "../../ledger/assembly/operation-key";
import { compareText } from "../../ledger/facts/fact";
import type { Rules } from "../../ledger/rules/counting-rules";
import { buildOperation, type Operation } from "../../ledger/rules/operation";
import { readCountedOperations } from "../../store/codec/operation";
import type { OperationRecord } from "../../store/codec/operation-record";
import { operationHash, traceHash } from "../../store/id-index/hashes";
import { rowsWithHashes } from "../../store/id-index/key-pages";
import { countedShares } from "../../store/sealing/sealed-shares";
import type { Store } from "../../store/store";
import { decodeTraces, loadTraces } from "../../store/traces";
import type { Listed } from "./list";

/** A store, with the rules that it is counted under. */
export interface LedgerContext {
  store: Store;
  rules: Rules;
}

/** An id, and whatever is needed to tell apart operations that share it. Empty text selects those with none. */
export interface Address {
  id: string;
  scope?: string;
  environment?: string;
  identity?: Identity;
}

/** The operations filed under any of the hashes. Some may only have collided with one. */
export async function operationsWithHashes({ partitions }: Store, hashes: number[]): Promise<Listed[]> {
  const rows = await Promise.all(
    partitions.map((partition) =>
      partition.read(async (reader) => reader.operations(await rowsWithHashes(reader, hashes))),
    ),
  );
  return rows.flatMap(readCountedOperations);
}

/** Those that the ledger has, in no order. */
export async function tracesWithIds(store: Store, traceIds: string[]): Promise<Trace[]> {
  const hashes = traceIds.map(traceHash);
  const rows = await Promise.all(
    store.partitions.map((partition) =>
      partition.read(async (reader) => reader.traces(await rowsWithHashes(reader, hashes))),
    ),
  );
  const wanted = new Set(traceIds);
  return decodeTraces(store, Buffer.concat(rows), (traceId) => wanted.has(traceId));
}

export async function findAllByAddress(store: Store, address: Address): Promise<Listed[]> {
  const fits = (key: OperationKey): boolean =>
    (["id", "scope", "environment", "identity"] as const).every(
      (part) => address[part] === undefined || address[part] === (key[part] ?? ""),
    );
  const found = await operationsWithHashes(store, [operationHash({ scope: address.scope || null, id: address.id })]);
  return found
    .filter(({ record }) => fits(record.key))
    .sort((a, b) => compareText(a.record.key.text, b.record.key.text));
}

export const toAddress = ({ id, scope, environment, identity }: OperationKey): Address => ({
  id,
  scope: scope ?? "",
  environment: environment ?? "",
  identity,
});

/** What the address leaves out is taken to be absent, and the operation to be tagged, where that narrows it down. */
export async function findBestByAddress(store: Store, address: Address): Promise<Listed[]> {
  const plain: ((key: OperationKey) => boolean)[] = [
    ({ scope }) => scope === null,
    ({ identity }) => identity === "explicit",
    ({ environment }) => environment === null,
  ];
  return plain.reduce(
    (found, holds) => {
      const preferred = found.filter(({ record }) => holds(record.key));
      return preferred.length ? preferred : found;
    },
    await findAllByAddress(store, address),
  );
}

/** Accounts for operations afresh from their spans. One whose spans have just moved elsewhere is undefined. */
export const recountOperations = async (
  ledger: LedgerContext,
  records: OperationRecord[],
  now: number,
): Promise<(Operation | undefined)[]> =>
  recountFromTraces(await loadOperationTraces(ledger, records), ledger, records, now);

/** The whole traces that have a share in these operations, by reference. */
export const loadOperationTraces = (
  { store }: LedgerContext,
  records: OperationRecord[],
): Promise<Map<number, Trace>> => loadTraces(store, new Set(records.flatMap((record) => record.traces)));

export function recountFromTraces(
  traces: Map<number, Trace>,
  { rules }: LedgerContext,
  records: OperationRecord[],
  now: number,
): (Operation | undefined)[] {
  const assembled = new Map(Array.from(traces, ([reference, facts]) => [reference, assemble(facts)]));
  return records.map((record) =>
    buildOperation(countedShares(record, assembled), record.resolution, rules, now * 1000),
  );
}
