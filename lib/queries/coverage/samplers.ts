// Recognises a sampler that leaves no mark. Such a sampler turns each trace id into a score from 0 to 1, and keeps the
// trace if the score is below its rate. The ids that arrive then have only low scores.

import { groupBy, sum } from "../../collections";
import { parseSamplingWeight } from "../../ledger/facts/span-hints";
import { findDeclaration, type SourceDeclarations } from "../../ledger/rules/sampling";
import type { Span } from "../../spans/span";

/** What the traces that begin in one service show. */
export interface SuspectedSampler {
  service: string;
  by: "head" | "tail";
  /** The rate of a head sampler. A tail sampler has no single rate. */
  keptShare: number | null;
  traces: number;
}

export interface SamplingEvidence {
  /** The samplers that the configuration and the spans do not already account for. */
  samplers: SuspectedSampler[];
  /** The rate that every service with enough traces has, if there is one. */
  commonShare: number | null;
}

type Score = (id: Buffer) => number;

const FEWEST_TRACES = 20;
/** Unsampled traces pass a test with at most this probability. */
const BY_CHANCE = 1e-9;
/** Ids that count up from 1 score below this. */
const LOWEST_SCORE = 1e-5;
/** A declared rate is right if it is within this factor of the measured rate. */
const TOLERANCE = 1.25;

/** The score of the ratio sampler in each of these SDKs: Go and Python, Java, and Node. */
const HEAD_SCORES: Score[] = [
  (id) => id.readUInt32BE(8) / 2 ** 32,
  (id) => Math.abs(id.readInt32BE(8)) / 2 ** 31,
  (id) => ((id.readInt32BE(0) ^ id.readInt32BE(4) ^ id.readInt32BE(8) ^ id.readInt32BE(12)) >>> 0) / 2 ** 32,
];

const TAIL_SALT = Buffer.from("default-hash-seed");

/** The probabilistic policy of the Collector's tail sampler takes the 64-bit FNV-1a hash of a salt and the id. */
function scoreTail(id: Buffer): number {
  let hash = 0xcbf29ce484222325n;
  for (const byte of [...TAIL_SALT, ...id]) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return Number(hash) / 2 ** 64;
}

/** Returns the rate, if the scores are spread evenly below one. It is the roundest number that fits. */
function findRate(scores: number[]): number | undefined {
  const [highest, count] = [Math.max(...scores), scores.length];
  const isEven = Math.abs(sum(scores) / count / highest - 0.5) < 0.2;
  if (!isEven || highest < LOWEST_SCORE || highest ** count > BY_CHANCE) return undefined;
  const roundUp = (digits: number): number => {
    const unit = 10 ** (Math.floor(Math.log10(highest)) + 1 - digits);
    return Number((Math.ceil(highest / unit) * unit).toPrecision(digits));
  };
  return [1, 2].map(roundUp).find((rate) => rate <= highest * (1 + 7 / count)) ?? roundUp(3);
}

/** A tail sampler also keeps errors and slow traces, whatever their score. So it shows only as a surplus of low scores. */
function hasSurplus(scores: number[]): boolean {
  const low = scores.filter((score) => score >= LOWEST_SCORE && score < 0.25).length / scores.length;
  // This is Hoeffding's bound.
  return low > 0.25 && Math.exp(-2 * scores.length * (low - 0.25) ** 2) < BY_CHANCE;
}

function recognise(roots: Span[]): Pick<SuspectedSampler, "by" | "keptShare"> | undefined {
  const ids = roots.map(({ traceId }) => Buffer.from(traceId, "hex"));
  // Some tracers make ids of 63 bits, which look like a rate of 50%. Their span ids show that.
  const hasFullIds = roots.some(({ spanId }) => spanId >= "8");
  const rates = hasFullIds ? HEAD_SCORES.flatMap((score) => findRate(ids.map(score)) ?? []) : [];
  if (hasSurplus(ids.map(scoreTail))) return { by: "tail", keptShare: null };
  return rates.length > 0 ? { by: "head", keptShare: Math.min(...rates) } : undefined;
}

function isDeclared({ service, keptShare }: SuspectedSampler, sources: SourceDeclarations): boolean {
  const declared = findDeclaration(service, sources);
  if (keptShare === null) return declared === "sampled";
  return typeof declared === "number" && Math.max(declared / keptShare, keptShare / declared) < TOLERANCE;
}

/** Judges each service by the traces that begin in it and that have no sampler's mark. */
export function findSamplers(traces: Span[][], sources: SourceDeclarations): SamplingEvidence {
  const roots = traces.flatMap((spans) => {
    const root = spans.find(({ parentSpanId }) => !parentSpanId);
    return root && parseSamplingWeight(root.traceState) === null ? root : [];
  });
  const judged = [...groupBy(roots, ({ resource }) => String(resource["service.name"]))]
    .filter(([, own]) => own.length >= FEWEST_TRACES)
    .map(([service, own]) => {
      const found = recognise(own);
      return found && { service, ...found, traces: own.length };
    });
  const [share = null, ...others] = new Set(judged.map((each) => each?.keptShare ?? null));
  return {
    samplers: judged
      .flatMap((each) => (each && !isDeclared(each, sources) ? each : []))
      .sort((a, b) => b.traces - a.traces),
    commonShare: others.length === 0 ? share : null,
  };
}
