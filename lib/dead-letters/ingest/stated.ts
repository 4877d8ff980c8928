// Creates a dead letter for each operation whose spans state the outcome `dead_lettered`, if it has none yet.

import { type RawMessage, toText } from "../../brokers/message";
import { groupBy } from "../../collections";
import type { Fact } from "../../ledger/facts/fact";
import type { Operation } from "../../ledger/rules/operation";
import { recountOperations } from "../../queries/operations/find";
import { type ListedOperation, listOperations } from "../../queries/operations/list";
import { loadSpans } from "../../queries/operations/spans";
import type { Span } from "../../spans/span";
import { readBlocksHolding } from "../../store/journal/partitions";
import type { AppContext } from "../context";
import { maskMessage } from "./masked-message";
import { Reconciler } from "./reconciler";

const PAGE = 500;

async function filterUnrecorded({ store }: AppContext, found: ListedOperation[]): Promise<ListedOperation[]> {
  const known = await store.deadLetters.find(
    "operation",
    found.map(({ record }) => record.key.text),
  );
  const keys = new Set(known.map(({ operation }) => operation?.text));
  return found.filter(({ record }) => !keys.has(record.key.text));
}

/**
 * Returns a page of the operations that a span says were dead-lettered and that have no dead letter yet, newest first.
 */
export async function listStatedOperations(
  app: AppContext,
  cursor?: string,
): Promise<{ found: ListedOperation[]; next: string | undefined }> {
  const { found, next } = await listOperations(app.store, {}, { outcome: ["deadLettered"], limit: PAGE, cursor });
  return { found: await filterUnrecorded(app, found), next: next ?? undefined };
}

function toRawMessage({ key }: Operation, fact: Fact, span: Span | undefined): RawMessage {
  const { destination, service } = fact.shape;
  const exception = span?.events.findLast(({ name }) => name === "exception")?.attributes["exception.message"];
  return {
    format: "span",
    stamp: [key.text],
    guess: `${destination ?? service} dead letters`,
    origin: fact.shape.kind === "consumer" ? (destination ?? undefined) : undefined,
    id: fact.tags.messageId,
    body: Buffer.alloc(0),
    headers: {
      "operation.id": key.id,
      "operation.scope": key.scope ?? undefined,
      traceparent: `00-${fact.traceId}-${span?.spanId}-01`,
    },
    time: { at: Math.floor(fact.end / 1000), of: "death" },
    reason: toText(span?.statusMessage) ?? toText(exception),
  };
}

export async function recordStated(app: AppContext, found: ListedOperation[], now: number): Promise<void> {
  const records = (await filterUnrecorded(app, found)).map(({ record }) => record);
  const stated = (await recountOperations(app, records, now)).flatMap((operation) => {
    const side = operation?.sides.findLast(({ fact }) => fact.shape.statedOutcome === "dead_lettered");
    return operation && side ? { operation, fact: side.fact } : [];
  });
  if (stated.length === 0) return;
  const spans = await loadSpans(
    app.store,
    stated.map(({ fact }) => fact),
  );
  const options = { ...app.config.deadLetters, operationId: [], queue: undefined };
  const imported = new Set<Fact>();
  for await (const [{ receivedAt }, own] of readBlocksHolding(
    app.store,
    stated.map(({ fact }) => fact),
    ({ block }) => block,
  ))
    if (receivedAt <= 0) for (const fact of own) imported.add(fact);
  for (const [place, own] of groupBy(stated, ({ fact }) => (imported.has(fact) ? "export" : "span"))) {
    const maskedMessages = own.map(({ operation, fact }) =>
      maskMessage(toRawMessage(operation, fact, spans.get(fact)), options, now),
    );
    await new Reconciler(app, place).reconcile(maskedMessages, now);
  }
}
