import { groupBy, sum } from "../../collections";
import { makeLayerFormatter } from "../../format";
import { DEMAND_DIMENSIONS, DIMENSION_TABLE } from "../../ledger/dimensions";
import { AttemptFlag } from "../../ledger/measures/attempt-record";
import type { Attempt } from "../../ledger/rules/attempts";
import type { Rules } from "../../ledger/rules/counting-rules";
import type { Operation } from "../../ledger/rules/operation";
import { type Span, toScalar } from "../../spans/span";
import type { Store } from "../../store/store";
import { queryExtent } from "../core/extent";
import { selectArrived } from "../core/selection";
import { querySummary } from "../core/summary";
import { nameLayers } from "../layers/layer-callees";
import { pairAttemptsWithRecords } from "../operations/attempt-items";
import { buildStandaloneAccount } from "../operations/detail";
import { recountOperations } from "../operations/find";
import { listOperations } from "../operations/list";
import { loadSpans } from "../operations/spans";
import { findAssociatedValues, separateOperations } from "./association";
import type { BoundedSelection } from "./compare";

const SLICES = 8;
const PER_SLICE = 30;
const ATTEMPTS_PER_OPERATION = 60;
const SHOWN = 12;
const LEAST_GAP = 0.1;
/** These attributes say that an attempt failed, which is already known. They do not say why. */
const OUTCOME_KEY =
  /status_code$|^error(?:\.|$)|^http\.(?:error|status)_|^(?:attempt|operation)\.(?:outcome|effect|number|deadline)$/;

export interface Culprit {
  key: string;
  value: string;
  /** The share of the wasted attempts that have this value, and the share of the other attempts that have it. */
  wasted: number;
  rest: number;
}

export interface Culprits {
  culprits: Culprit[];
  /** How many wasted attempts and how many other attempts were in the sample. */
  wasted: number;
  rest: number;
}

/** A sampled attempt represents `weight` similar attempts. */
interface SampledAttempt {
  attempt: Attempt;
  operation: Operation;
  wasted: boolean;
  weight: number;
}

/**
 * Samples the first few operations of each slice of time. Their spans are stored together, so they are quick to read.
 */
async function sampleAttempts(
  store: Store,
  rules: Rules,
  selection: BoundedSelection,
  now: number,
): Promise<SampledAttempt[]> {
  const data = await queryExtent(store, selection);
  if (!data) return [];
  const edge = (slice: number): number =>
    Math.min(selection.to, Math.max(selection.from, data.from + Math.round(((data.to - data.from) * slice) / SLICES)));
  const sampled: SampledAttempt[] = [];
  for (let slice = 0; slice < SLICES; slice++) {
    const part = { ...selection, from: edge(slice), to: edge(slice + 1) };
    const { found, next } = await listOperations(store, part, { sort: "oldest", limit: PER_SLICE });
    const operationsPerSample = next ? (await querySummary(store, selectArrived(part))).demand / found.length : 1;
    for (const operation of await recountOperations(
      { store, rules },
      found.map(({ record }) => record),
      now,
    )) {
      if (!operation) continue;
      const counted = pairAttemptsWithRecords(operation, buildStandaloneAccount(operation, rules)[0]).filter(
        ([{ layer }]) => (selection.layer ?? layer).text === layer.text,
      );
      const stride = Math.ceil(counted.length / ATTEMPTS_PER_OPERATION);
      for (const [attempt, { flags }] of counted.filter((_, at) => at % stride === 0)) {
        sampled.push({
          attempt,
          operation,
          wasted: (flags & AttemptFlag.wasted) !== 0,
          weight: operationsPerSample * stride,
        });
      }
    }
  }
  return sampled;
}

function listTraits({ operation }: SampledAttempt, layer: string | undefined, spans: Span[]): Set<string> {
  const own = {
    layer,
    ...Object.fromEntries(
      DEMAND_DIMENSIONS.map((dimension) => [DIMENSION_TABLE[dimension].attribute, operation.dimensions[dimension]]),
    ),
  };
  const pairs = [
    own,
    ...spans.flatMap(({ name, attributes, resource }) => [{ "span name": name }, attributes, resource]),
  ].flatMap(Object.entries);
  return new Set(
    pairs.flatMap(([key, value]) =>
      toScalar(value) === undefined || OUTCOME_KEY.test(key) ? [] : JSON.stringify([key, String(toScalar(value))]),
    ),
  );
}

/**
 * Ranks the attributes that set the wasted attempts of `region` apart from the attempts that were not wasted, in both
 * `region` and `baseline`. It reads a sample, and leaves out any difference that chance could give.
 */
export async function queryCulprits(
  store: Store,
  rules: Rules,
  region: BoundedSelection,
  baseline: BoundedSelection,
  now: number,
): Promise<Culprits> {
  const outside = (await sampleAttempts(store, rules, baseline, now)).filter(
    ({ operation, wasted }) =>
      !wasted && (operation.startedAt < region.from * 1000 || operation.startedAt >= region.to * 1000),
  );
  const sampled = [...(await sampleAttempts(store, rules, region, now)), ...outside];
  const spans = await loadSpans(
    store,
    sampled.flatMap(({ attempt }) => attempt.sides.map(({ fact }) => fact)),
  );

  // A whole layer has one name here. Otherwise the attempts that nobody answered would stand out by their name alone.
  const layers = new Map(sampled.map(({ attempt: { layer } }) => [layer.text, layer]));
  const named = await nameLayers(store, region, [...layers.values()]);
  const written = named.map(makeLayerFormatter(named));
  const labels = new Map([...layers.keys()].map((text, at) => [text, written[at]]));

  const traits = new Map(
    sampled.map((each) => {
      const own = each.attempt.sides.flatMap(({ fact }) => spans.get(fact) ?? []);
      return [each, listTraits(each, labels.get(each.attempt.layer.text), own)];
    }),
  );
  const operations = Array.from(groupBy(sampled, ({ operation }) => operation).values(), (own) => ({
    bad: own.filter(({ wasted }) => wasted),
    good: own.filter(({ wasted }) => !wasted),
  }));
  const associated = findAssociatedValues(separateOperations(operations), (each) => traits.get(each) ?? []);

  const weights = new Map<string, { wasted: number; rest: number }>();
  for (const [each, own] of traits) {
    for (const trait of own) {
      if (!associated.has(trait)) continue;
      const weight = weights.get(trait) ?? { wasted: 0, rest: 0 };
      weight[each.wasted ? "wasted" : "rest"] += each.weight;
      weights.set(trait, weight);
    }
  }
  const groups = groupBy(sampled, ({ wasted }) => wasted);
  const [wasted = [], rest = []] = [groups.get(true), groups.get(false)];
  const [inWasted, inRest] = [wasted, rest].map((group) => sum(group.map(({ weight }) => weight))) as [number, number];
  const ranked = Array.from(weights, ([trait, weight]): Culprit => {
    const [key, value] = JSON.parse(trait) as [string, string];
    return { key, value, wasted: weight.wasted / inWasted, rest: weight.rest / inRest };
  })
    .filter((culprit) => culprit.wasted - culprit.rest >= LEAST_GAP)
    .sort((a, b) => b.wasted - b.rest - (a.wasted - a.rest));
  return { culprits: ranked.slice(0, SHOWN), wasted: wasted.length, rest: rest.length };
}
