import { groupBy } from "../collections";
import type { Fact } from "../ledger/fact";
import type { Operation } from "../ledger/operation";
import { reopen } from "../queries/find";
import { type Listed, listed } from "../queries/operations";
import { spansOf } from "../queries/spans";
import type { Span } from "../spans/span";
import { blocksOf } from "../store/lanes";
import type { Desk } from "./desk";
import { type Message, textOf } from "./message";
import { Pass } from "./pass";
import { sightingOf } from "./sighting";

const PAGE = 500;

async function unknownAmong({ store }: Desk, found: Listed[]): Promise<Listed[]> {
  const known = await store.deadLetters.find(
    "operation",
    found.map(({ dossier }) => dossier.key.text),
  );
  const keys = new Set(known.map(({ operation }) => operation?.text));
  return found.filter(({ dossier }) => !keys.has(dossier.key.text));
}

/** A page of the operations that a span says were dead-lettered and that have no dead letter yet, newest first. */
export async function statedPage(desk: Desk, cursor?: string): Promise<{ found: Listed[]; next: string | undefined }> {
  const { found, next } = await listed(desk.store, {}, { outcome: ["deadLettered"], limit: PAGE, cursor });
  return { found: await unknownAmong(desk, found), next: next ?? undefined };
}

function messageOf({ key }: Operation, fact: Fact, span: Span | undefined): Message {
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
    reason: textOf(span?.statusMessage) ?? textOf(exception),
  };
}

export async function recordStated(desk: Desk, found: Listed[], now: number): Promise<void> {
  const dossiers = (await unknownAmong(desk, found)).map(({ dossier }) => dossier);
  const stating = (await reopen(desk, dossiers, now)).flatMap((operation) => {
    const side = operation?.sides.findLast(({ fact }) => fact.shape.statedOutcome === "dead_lettered");
    return operation && side ? { operation, fact: side.fact } : [];
  });
  if (stating.length === 0) return;
  const spans = await spansOf(
    desk.store,
    stating.map(({ fact }) => fact),
  );
  const options = { ...desk.config.deadLetters, operationId: [], queue: undefined };
  const imported = new Set<Fact>();
  for await (const [{ receivedAt }, own] of blocksOf(
    desk.store,
    stating.map(({ fact }) => fact),
    ({ block }) => block,
  ))
    if (receivedAt <= 0) for (const fact of own) imported.add(fact);
  for (const [place, own] of groupBy(stating, ({ fact }) => (imported.has(fact) ? "export" : "span"))) {
    const sightings = own.map(({ operation, fact }) =>
      sightingOf(messageOf(operation, fact, spans.get(fact)), options, now),
    );
    await new Pass(desk, place).take(sightings, now);
  }
}
