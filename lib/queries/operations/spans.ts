import { setImmediate } from "node:timers/promises";
import { groupBy } from "../../collections";
import type { Fact } from "../../ledger/facts/fact";
import type { Operation } from "../../ledger/rules/operation";
import type { Span } from "../../spans/span";
import { Unpacker, unpackId } from "../../spans/unpacker";
import { unpackBlock } from "../../store/journal/blocks";
import { readBlocksHolding } from "../../store/journal/partitions";
import type { Store } from "../../store/store";

/** Loads from the journal the whole span that each fact was read from, in the order in which they were received. */
export async function loadSpans(store: Store, facts: Fact[]): Promise<Map<Fact, Span>> {
  const spans = new Map<Fact, Span>();
  const unpacker = new Unpacker();
  for await (const [block, own] of readBlocksHolding(store, facts, (fact) => fact.block)) {
    const wanted = groupBy(own, ({ spanId }) => spanId);

    unpacker.walk(unpackBlock(block), () => {
      for (const fact of wanted.get(unpacker.spanId) ?? []) {
        const span = fact.traceId === unpacker.traceId && fact.end === unpacker.end ? unpacker.decode() : undefined;
        // The two sides of a Zipkin call share an id, so prefer the span of the same kind. A library's table may have
        // changed the kind, so accept another kind if there is no better span.
        if (span && (span.kind === fact.shape.kind || !spans.has(fact))) spans.set(fact, span);
      }
    });
    await setImmediate();
  }
  return spans;
}

/** Loads the spans of one attempt, outermost first. The ids are those of the attempt's outermost span. */
export async function loadAttemptSpans(
  store: Store,
  { attempts }: Operation,
  traceId: string,
  spanId: string,
): Promise<Span[]> {
  const attempt = attempts.find(({ outer: { fact } }) => fact.traceId === traceId && unpackId(fact.spanId) === spanId);
  const facts = attempt?.sides.map(({ fact }) => fact) ?? [];
  const spans = await loadSpans(store, facts);
  return facts.flatMap((fact) => spans.get(fact) ?? []);
}
