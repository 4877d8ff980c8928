// Finds operations by their id, and counts operations again from their spans for the pages that show details.

import { assemble } from "../../ledger/assembly/assemble";
import type { Trace } from "../../ledger/assembly/link-messages";
import type { Identity, OperationKey } from "../../ledger/assembly/operation-key";
import { compareText } from "../../ledger/facts/fact";
import type { Rules } from "../../ledger/rules/counting-rules";
import { buildOperation, type Operation } from "../../ledger/rules/operation";
import { operationHash } from "../../store/hashes";
import { findCountedShares } from "../../store/sealing/sealed-shares";
import type { Store } from "../../store/store";
import type { OperationRecord } from "../../store/stored";
import { loadTraces } from "../../store/traces";
import type { ListedOperation } from "./list";

/** A store, with the rules that it is counted under. */
export interface LedgerContext {
  store: Store;
  rules: Rules;
}

/**
 * An id, and whatever is needed to tell apart the operations that share the id. Empty text selects the operations that
 * have no such value.
 */
export interface Address {
  id: string;
  scope?: string;
  environment?: string;
  identity?: Identity;
}

/**
 * Finds the operations that have one of the hashes. Hashes can collide, so the result may hold other operations too.
 */
export async function findOperationsByHash({ partitions }: Store, hashes: number[]): Promise<ListedOperation[]> {
  const found = partitions.map((partition) => partition.read((reader) => reader.findOperations(hashes)));
  return (await Promise.all(found)).flat();
}

export async function findAllByAddress(store: Store, address: Address): Promise<ListedOperation[]> {
  const fits = (key: OperationKey): boolean =>
    (["id", "scope", "environment", "identity"] as const).every(
      (part) => address[part] === undefined || address[part] === (key[part] ?? ""),
    );
  const found = await findOperationsByHash(store, [operationHash({ scope: address.scope || null, id: address.id })]);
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

/**
 * When several operations match, this prefers those with no scope, then those with an explicit id, and then those with
 * no environment.
 */
export async function findBestByAddress(store: Store, address: Address): Promise<ListedOperation[]> {
  const preferences: ((key: OperationKey) => boolean)[] = [
    ({ scope }) => scope === null,
    ({ identity }) => identity === "explicit",
    ({ environment }) => environment === null,
  ];
  return preferences.reduce(
    (found, isPreferred) => {
      const preferred = found.filter(({ record }) => isPreferred(record.key));
      return preferred.length ? preferred : found;
    },
    await findAllByAddress(store, address),
  );
}

/** Counts operations again from their spans. The result is undefined for an operation whose spans have just moved. */
export const recountOperations = async (
  ledger: LedgerContext,
  records: OperationRecord[],
  now: number,
): Promise<(Operation | undefined)[]> =>
  recountFromTraces(await loadOperationTraces(ledger, records), ledger, records, now);

/** Returns the whole traces that have a share in these operations, by reference. */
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
    buildOperation(findCountedShares(record, assembled), record.resolution, rules, now * 1000),
  );
}
