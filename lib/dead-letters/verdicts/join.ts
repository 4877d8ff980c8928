import { groupBy } from "../../collections";
import { assemble } from "../../ledger/assembly/assemble";
import type { Trace } from "../../ledger/assembly/link-messages";
import type { Operation } from "../../ledger/rules/operation";
import {
  findOperationsByHash,
  type LedgerContext,
  loadOperationTraces,
  recountFromTraces,
} from "../../queries/operations/find";
import { packId } from "../../spans/unpacker";
import { aliasHash, operationHash } from "../../store/hashes";
import { findTraces } from "../../store/traces";
import type { Joinable, Joined } from "./joined";
import { indexOperationSpans, namesQueue } from "./own-step";

/** Shorter ids, such as a job number or an offset, are reused on every queue. */
const UNIQUE_ID_LENGTH = 16;

const takeIfOnly = <T>(items: T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

/** Returns the keys of the operations that each trace belongs to, and that each of its spans belongs to. */
async function readKeysByTrace({ store }: LedgerContext, traceIds: string[]): Promise<Map<string, Operation["key"][]>> {
  const keys = new Map<string, Operation["key"][]>();
  const addKey = (name: string, key: Operation["key"]): unknown => keys.get(name)?.push(key) ?? keys.set(name, [key]);
  for (const trace of await findTraces(store, traceIds)) {
    for (const { key, members, background } of assemble(trace).shares) {
      if (background) continue;
      addKey(trace.traceId, key);
      for (const { fact } of members) {
        addKey(trace.traceId + fact.spanId, key);
        // Index a delivery by its parent too, because the span that sent the message may not have been exported.
        if (fact.shape.kind === "consumer") addKey(`${trace.traceId}${fact.parentId} child`, key);
      }
    }
  }
  return keys;
}

/** Finds each dead letter's operation. A dead letter that could belong to several operations is joined to none. */
export async function joinToOperations(
  ledger: LedgerContext,
  letters: Joinable[],
  now: number,
): Promise<(Joined | undefined)[]> {
  const traced = await readKeysByTrace(ledger, [...new Set(letters.flatMap(({ clues }) => clues.traceId ?? []))]);
  const tracedKeys = ({ clues: { traceId = "", spanId } }: Joinable): Operation["key"][] => {
    if (!traced.has(traceId)) return [];
    const span = traceId + packId(spanId ?? "");
    return traced.get(`${span} child`) ?? traced.get(span) ?? traced.get(traceId) ?? [];
  };
  const hashes = new Set<number>();
  for (const letter of letters) {
    const { clues, messageId, sent } = letter;
    for (const key of tracedKeys(letter)) hashes.add(operationHash(key));
    for (const id of [clues.operationId, messageId, sent?.as]) if (id) hashes.add(operationHash({ scope: null, id }));
    for (const id of [messageId, sent?.as]) if (id) hashes.add(aliasHash(id));
  }
  const candidates = await findOperationsByHash(ledger.store, [...hashes]);
  const records = candidates.map(({ record }) => record);
  const traces = await loadOperationTraces(ledger, records);
  const operations = recountFromTraces(traces, ledger, records, now).flatMap((operation) => operation ?? []);

  if (operations.length === 0) return [];
  const tracesByKey = new Map(
    records.map(({ key, traces: own }) => [key.text, own.flatMap((reference) => traces.get(reference) ?? [])]),
  );
  const listTraces = ({ key }: Operation): Trace[] => tracesByKey.get(key.text) as Trace[];
  const shortened = new Set(records.flatMap(({ key, sealed }) => (sealed?.excluded.length ? key.text : [])));
  const byKey = new Map(operations.map((operation) => [operation.key.text, operation]));
  const byId = groupBy(operations, ({ key }) => key.id);
  const byMessage = groupBy(
    operations.flatMap((operation) =>
      Array.from(indexOperationSpans(operation).byMessage, ([id, own]) => ({ id, own, operation })),
    ),
    ({ id }) => id,
  );
  const findByMessageId = (id: string | null | undefined, { origin, queue }: Joinable): Operation[] =>
    (byMessage.get(id ?? "") ?? [])
      .filter(
        ({ own }) => (id as string).length >= UNIQUE_ID_LENGTH || own.some((each) => namesQueue(each, origin ?? queue)),
      )
      .map(({ operation }) => operation);

  return letters.map((letter) => {
    const { operationId, scope } = letter.clues;
    const ways: [Joined["by"], Operation[]][] = [
      [
        "operation id",
        (byId.get(operationId ?? "") ?? []).filter(
          ({ key }) => (scope ?? key.scope) === key.scope && (key.identity === "explicit" || letter.format === "span"),
        ),
      ],
      ["message id", findByMessageId(letter.messageId, letter)],
      ["traceparent", [...new Set(tracedKeys(letter).flatMap(({ text }) => byKey.get(text) ?? []))]],
    ];
    const [by, found = []] = ways.find(([, each]) => each.length > 0) ?? [];
    // The other clues may separate what the best clue cannot, such as one id in two environments.
    const operation = takeIfOnly(
      ways.reduce(
        (left, [, each]) => (left.length > 1 && each.length ? left.filter((one) => each.includes(one)) : left),
        found,
      ),
    );
    if (!by || !operation) return undefined;
    const replayed = takeIfOnly(findByMessageId(letter.sent?.as, letter));
    const joined = { operation, by, isShortened: shortened.has(operation.key.text) };
    return replayed && replayed !== operation
      ? { ...joined, replayed, traces: [...new Set([operation, replayed].flatMap(listTraces))] }
      : { ...joined, replayed: undefined, traces: listTraces(operation) };
  });
}
