import { assemble } from "../ledger/assemble";
import { compareText } from "../ledger/fact";
import type { Trace } from "../ledger/letters";
import { type Operation, operationOf } from "../ledger/operation";
import type { Identity, OperationKey } from "../ledger/operation-key";
import type { Rules } from "../ledger/rules";
import type { Dossier } from "../store/codec/dossier";
import { operationsIn } from "../store/codec/operation";
import { rowsWithHashes } from "../store/key-pages";
import { operationHash, traceHash } from "../store/keys";
import { countedShares } from "../store/sealed-shares";
import type { Store } from "../store/store";
import { loadTraces, tracesOf } from "../store/traces";
import type { Listed } from "./operations";

/** A store, with the rules that it is counted under. */
export interface Books {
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
  return rows.flatMap(operationsIn);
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
  return tracesOf(store, Buffer.concat(rows), (traceId) => wanted.has(traceId));
}

export async function allAt(store: Store, address: Address): Promise<Listed[]> {
  const fits = (key: OperationKey): boolean =>
    (["id", "scope", "environment", "identity"] as const).every(
      (part) => address[part] === undefined || address[part] === (key[part] ?? ""),
    );
  const found = await operationsWithHashes(store, [operationHash({ scope: address.scope || null, id: address.id })]);
  return found
    .filter(({ dossier }) => fits(dossier.key))
    .sort((a, b) => compareText(a.dossier.key.text, b.dossier.key.text));
}

export const addressOf = ({ id, scope, environment, identity }: OperationKey): Address => ({
  id,
  scope: scope ?? "",
  environment: environment ?? "",
  identity,
});

/** What the address leaves out is taken to be absent, and the operation to be tagged, where that narrows it down. */
export async function bestAt(store: Store, address: Address): Promise<Listed[]> {
  const plain: ((key: OperationKey) => boolean)[] = [
    ({ scope }) => scope === null,
    ({ identity }) => identity === "explicit",
    ({ environment }) => environment === null,
  ];
  return plain.reduce(
    (found, holds) => {
      const preferred = found.filter(({ dossier }) => holds(dossier.key));
      return preferred.length ? preferred : found;
    },
    await allAt(store, address),
  );
}

/** Accounts for operations afresh from their spans. One whose spans have just moved elsewhere is undefined. */
export const reopen = async (books: Books, dossiers: Dossier[], now: number): Promise<(Operation | undefined)[]> =>
  reopenFrom(await tracesOfAll(books, dossiers), books, dossiers, now);

/** The whole traces that have a share in these operations, by reference. */
export const tracesOfAll = ({ store }: Books, dossiers: Dossier[]): Promise<Map<number, Trace>> =>
  loadTraces(store, new Set(dossiers.flatMap((dossier) => dossier.traces)));

export function reopenFrom(
  traces: Map<number, Trace>,
  { rules }: Books,
  dossiers: Dossier[],
  now: number,
): (Operation | undefined)[] {
  const assembled = new Map(Array.from(traces, ([reference, facts]) => [reference, assemble(facts)]));
  return dossiers.map((dossier) =>
    operationOf(countedShares(dossier, assembled), dossier.resolution, rules, now * 1000),
  );
}
