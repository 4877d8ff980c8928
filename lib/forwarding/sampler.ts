// Chooses the spans of a sampled destination. It holds no spans between rounds, because the journal has them all.
import { groupBy, sum } from "../collections";
import type { SampleSettings } from "../config/forward";
import type { SumTable } from "../ledger/measures/sum-table";
import { partitionForHash, traceHash } from "../store/hashes";
import { arrivalTime, type Block, isImported } from "../store/journal/journal";
import { readBlocksHolding } from "../store/journal/partitions";
import type { Store } from "../store/store";
import { Allowance, type Candidate, countChosenSpans, findShare, fitShares } from "./cap";
import { judgeTraces } from "./judge-traces";
import { queryUsualTimes } from "./matters";
import { type OutgoingSpans, readTraceState, walkBlocks } from "./outgoing-spans";
import type { SentTraces } from "./sent-traces";
import { rankTrace } from "./threshold";

const USUAL_TIMES_FRESH_MS = 60_000;

/** The spans that one trace has in one block. */
interface TracePart {
  traceId: string;
  partition: number;
  position: number;
  spans: number;
}

interface TraceChoice extends Candidate {
  /** The parts that are due and have not been sent. */
  parts: TracePart[];
  /** The share with which an earlier part was sent. */
  begunWith: number | undefined;
}

/** Adds up what each trace has in the blocks, which are listed by partition. */
function surveyBlocks(blocks: Block[][]): Map<string, { rank: number; parts: TracePart[] }> {
  const traces = new Map<string, { rank: number; parts: TracePart[] }>();
  for (const [partition, own] of blocks.entries())
    walkBlocks(own, (spans, { position }) => {
      const { traceId } = spans;
      if (!traces.has(traceId)) traces.set(traceId, { rank: rankTrace(traceId, readTraceState(spans)), parts: [] });
      const parts = traces.get(traceId)?.parts as TracePart[];
      if (parts.at(-1)?.position !== position) parts.push({ traceId, partition, position, spans: 0 });
      (parts.at(-1) as TracePart).spans++;
    });
  return traces;
}

export class Sampler {
  readonly #allowance: Allowance | undefined;
  #usual: { times: SumTable; at: number } | undefined;

  constructor(
    private readonly store: Store,
    private readonly settings: SampleSettings,
  ) {
    this.#allowance = settings.maxSpansPerSecond ? new Allowance(settings.maxSpansPerSecond) : undefined;
  }

  /**
   * Adds the chosen spans of `blocks` to `outgoing`, with the earlier spans that belong with them. The blocks follow
   * `positions`, and must have been counted. `now` is epoch milliseconds.
   */
  async choose(
    { blocks, positions }: { blocks: Block[][]; positions: number[] },
    sent: SentTraces,
    outgoing: OutgoingSpans,
    now: number,
  ): Promise<{ received: number; capped: number }> {
    const arrived = surveyBlocks(blocks);
    const received = sum([...arrived.values()].flatMap(({ parts }) => parts.map(({ spans }) => spans)));
    const choices = await this.#listChoices(arrived, positions, sent, now);
    const fresh = choices.filter(({ begunWith }) => begunWith === undefined);
    const continued = sum(choices.map(({ begunWith, spans }) => (begunWith === undefined ? 0 : spans)));
    // The cap follows the spans' arrival, so a destination that catches up after an outage loses nothing to it.
    const budget = this.#allowance?.readAt(Math.max(...blocks.flat().map(arrivalTime))) ?? Infinity;
    const wanted = { matters: 1, rest: this.settings.rest };
    const shares = fitShares(fresh, wanted, budget - continued);
    this.#allowance?.take(continued + countChosenSpans(fresh, shares));

    const chosen = choices.flatMap((choice) => {
      const share = choice.begunWith ?? findShare(choice, shares);
      return choice.begunWith !== undefined || choice.rank < share
        ? choice.parts.map((part) => ({ ...part, share }))
        : [];
    });
    for (const { partition, position, traceId, share } of chosen) await sent.add(partition, position, traceId, share);
    for await (const [block, own] of readBlocksHolding(this.store, chosen, ({ position }) => position)) {
      if (isImported(block)) continue;
      const shareByTrace = new Map(own.map(({ traceId, share }) => [traceId, share]));
      walkBlocks([block], (spans) => {
        const share = shareByTrace.get(spans.traceId);
        if (share !== undefined) outgoing.add(spans, share);
      });
    }
    return { received, capped: countChosenSpans(fresh, wanted) - countChosenSpans(fresh, shares) };
  }

  async #listChoices(
    arrived: ReturnType<typeof surveyBlocks>,
    positions: number[],
    sent: SentTraces,
    now: number,
  ): Promise<TraceChoice[]> {
    if (!this.#usual || Math.abs(now - this.#usual.at) > USUAL_TIMES_FRESH_MS)
      this.#usual = { times: await queryUsualTimes(this.store, now), at: now };
    const judged = await judgeTraces(this.store, [...arrived.keys()], this.#usual.times);
    const findRank = (traceId: string): number => arrived.get(traceId)?.rank ?? rankTrace(traceId, "");
    const choices: TraceChoice[] = [];
    for (const traceId of new Set([...arrived.keys(), ...judged.keys()])) {
      const { facts = [], firstTraceId } = judged.get(traceId) ?? {};
      const partition = partitionForHash(traceHash(traceId), positions.length);
      const earlier = facts.filter(({ block }) => block <= (positions[partition] as number));
      const parts = [...(arrived.get(traceId)?.parts ?? [])];
      let begunWith: number | undefined;
      for (const [position, { length: spans }] of groupBy(earlier, ({ block }) => block)) {
        const share = await sent.find(partition, position, traceId);
        if (share === undefined) parts.push({ traceId, partition, position, spans });
        begunWith ??= share;
      }
      const spans = sum(parts.map((part) => part.spans));
      choices.push({
        matters: firstTraceId !== undefined,
        rank: findRank(firstTraceId ?? traceId),
        parts,
        spans,
        begunWith,
      });
    }
    return choices;
  }
}
