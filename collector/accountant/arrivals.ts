import type { Fact } from "../../lib/ledger/facts/fact";
import type { Shape } from "../../lib/ledger/facts/shape";
import { append, EMPTY_LIST } from "../../lib/ledger/small-collections";
import { ByteReader, ByteWriter } from "../../lib/spans/bytes";
import { TRACE_ID_BYTES } from "../../lib/spans/repair";
import { readFacts, writeFacts } from "../../lib/store/codec/facts";
import { traceHash } from "../../lib/store/id-index/hashes";
import { unpackBlock } from "../../lib/store/journal/blocks";
import type { Block } from "../../lib/store/journal/journal";
import { release } from "../garbage";
import type { Cycle } from "./cycle";
import { HashedMap } from "./hashed-map";
import { setAside } from "./set-aside";

/** By trace. */
export type Arrivals = HashedMap<Fact[]>;

/** Gives each run of spans that are of one trace. */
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
      cycle.feed.stretch.add(fact.spanId);
      cycle.arrivals.received(fact, block.receivedAt);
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

export function readArrivals(cycle: Cycle, blocks: Block[]): Arrivals {
  const arrivals: Arrivals = new HashedMap();
  readRuns(cycle, blocks, (traceId, facts) => {
    const known = arrivals.offer(traceHash(traceId), traceId, facts);
    if (known) for (const fact of facts) known.push(fact);
  });
  return arrivals;
}

/** Traces' ids end to end, and their facts in the same order. */
interface EncodedTraces {
  ids: string;
  facts: Buffer;
}

interface ArrivalPart {
  ids: string[];
  writer: ByteWriter;
  pieces: EncodedTraces[];
}

const ID_LENGTH = 2 * TRACE_ID_BYTES;

/**
 * The arrivals of a large pass, dealt out by trace into parts of an ordinary size. They wait as bytes, which take
 * a fifth of the memory and none of the garbage collector's time.
 */
export class BufferedArrivals {
  readonly #parts: ArrivalPart[];
  readonly #shapes: Shape[] = [];
  readonly #numbers = new Map<Shape, number>();

  constructor(count: number) {
    this.#parts = Array.from({ length: count }, () => ({ ids: [], writer: new ByteWriter(), pieces: [] }));
  }

  add(cycle: Cycle, blocks: Block[]): void {
    const numberOf = (shape: Shape): number =>
      this.#numbers.get(shape) ?? (this.#numbers.set(shape, this.#shapes.push(shape) - 1).get(shape) as number);
    readRuns(cycle, blocks, (traceId, facts) => {
      const hash = traceHash(traceId);
      const { ids, writer } = this.#parts[(hash >>> 12) % this.#parts.length] as ArrivalPart;
      ids.push(traceId);
      writer.number(hash);
      writeFacts(writer, facts, numberOf);
    });
    for (const { ids, writer, pieces } of this.#parts)
      pieces.push({ ids: ids.splice(0).join(""), facts: writer.take() });
  }

  *[Symbol.iterator](): Iterator<Arrivals> {
    for (let part = this.#parts.pop(); part; part = this.#parts.pop()) {
      const arrivals: Arrivals = new HashedMap();
      for (const piece of part.pieces) this.#read(piece, arrivals);
      release(part.pieces.map(({ facts }) => facts));
      yield arrivals;
    }
  }

  #read({ ids, facts }: EncodedTraces, arrivals: Arrivals): void {
    const shapeOf = (number: number): Shape => this.#shapes[number] as Shape;
    const reader = new ByteReader(facts);
    for (let at = 0; at < ids.length; at += ID_LENGTH) {
      const traceId = ids.slice(at, at + ID_LENGTH);
      const hash = reader.number();
      const known = arrivals.get(hash, traceId);
      if (known) readFacts(reader, known[0]?.traceId as string, shapeOf, known);
      else arrivals.offer(hash, traceId, readFacts(reader, traceId, shapeOf, []));
    }
  }
}
