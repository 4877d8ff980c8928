import type { Fact } from "../../lib/ledger/facts/fact";
import { append, EMPTY_LIST } from "../../lib/ledger/small-collections";
import { FactBuffer } from "../../lib/store/fact-buffer";
import { traceHash } from "../../lib/store/hashes";
import { unpackBlock } from "../../lib/store/journal/blocks";
import type { Block } from "../../lib/store/journal/journal";
import { releaseBuffers } from "../garbage";
import type { Cycle } from "./cycle";
import { HashedMap } from "./hashed-map";
import { setAside } from "./set-aside";

/** The facts of the spans that a pass has taken from the journal, by trace id. */
export type IncomingSpans = HashedMap<Fact[]>;

/** Calls `visit` for each run of consecutive spans that belong to the same trace. */
function readRuns(cycle: Cycle, blocks: Block[], visit: (traceId: string, facts: Fact[]) => void): void {
  for (const block of blocks) {
    const what = `block ${block.position} of the journal`;
    let [traceId, facts]: [string, Fact[]] = ["", EMPTY_LIST];
    const take = (fact: Fact): void => {
      if (fact.traceId !== traceId) {
        if (facts.length > 0) visit(traceId, facts);
        traceId = fact.traceId;
        facts = EMPTY_LIST;
      }
      facts = append(facts, fact);
      cycle.ledger.blocks.indexSpan(fact.spanId);
      cycle.arrivals.countReceived(fact, block.receivedAt);
    };
    const fail = (error: unknown): void => setAside(cycle, 1, `a span in ${what}`, error);
    try {
      cycle.store.facts.read(unpackBlock(block), block.position, { take, fail });
    } catch (error) {
      setAside(cycle, block.workUnits, what, error);
    }
    if (facts.length > 0) visit(traceId, facts);
  }
}

export function readIncomingSpans(cycle: Cycle, blocks: Block[]): IncomingSpans {
  const incoming: IncomingSpans = new HashedMap();
  readRuns(cycle, blocks, (traceId, facts) => {
    const known = incoming.putIfAbsent(traceHash(traceId), traceId, facts);
    if (known) for (const fact of facts) known.push(fact);
  });
  return incoming;
}

/** Gathers the spans of a large pass, and then yields them in parts of an ordinary size. Each trace is in one part. */
export class BufferedSpans {
  readonly #buffer: FactBuffer;

  constructor(parts: number) {
    this.#buffer = new FactBuffer(parts);
  }

  add(cycle: Cycle, blocks: Block[]): void {
    readRuns(cycle, blocks, (traceId, facts) => this.#buffer.add(traceHash(traceId), traceId, facts));
    this.#buffer.flush();
  }

  *[Symbol.iterator](): Iterator<IncomingSpans> {
    while (!this.#buffer.isEmpty) {
      const incoming: IncomingSpans = new HashedMap();
      releaseBuffers(this.#buffer.takePart(incoming));
      yield incoming;
    }
  }
}
