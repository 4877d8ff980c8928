// Builds the `ignore` rule for some operations, and works out what the rule would change.
import { groupBy } from "../../collections";
import { makeLayer } from "../../ledger/facts/layer";
import { OperationFlag } from "../../ledger/measures/account";
import { aggregate } from "../../ledger/measures/aggregate";
import type { Aggregates } from "../../ledger/measures/aggregates";
import type { Operation } from "../../ledger/rules/operation";
import { usefulShare } from "../core/figures";
import { makeLayerView } from "../core/layer-view";
import { queryAggregates, resolveLayerId, type Selection, toMillis } from "../core/selection";
import { summarise } from "../core/summary";
import { type LedgerContext, loadOperationTraces, recountFromTraces } from "../operations/find";
import { type ListedOperation, listOperations } from "../operations/list";

/** If a name has more operations than this, the figures cover only the time of the latest ones. */
const MOST_READ = 2000;
const MOST_RECOUNTED = 20;

/** A name such as `GET` can mean many things, so the rule also says where the operations begin. */
export type IgnoreRule = { operation: string } & ({ service: string } | { from: string; to: string });

interface ProposedRule {
  rule: IgnoreRule;
  /** Whether the rule is meant to remove this operation. */
  isAlike(operation: Operation): boolean;
}

export interface PredictedFigures {
  demand: number;
  usefulShare: number | null;
  workMs: number;
  /** The 99th percentile of the time to a useful result. */
  p99Ms: number | null;
}

export interface Prediction {
  /** The window that the figures cover. A side is null if it has no limit. */
  window: { from: number | null; to: number | null };
  /** How many operations the rule removes from that window. */
  operations: number;
  before: PredictedFigures;
  after: PredictedFigures;
}

export function buildIgnoreRule({ name, entries }: Operation): IgnoreRule | undefined {
  const shape = entries[0]?.outer.fact.shape;
  if (shape?.kind !== "client") return shape && { operation: name, service: shape.service };
  return { operation: name, from: shape.service, to: shape.callingLayer.to };
}

/** Returns null if the rule would match other text too, because a rule has no way to say a literal `*`. */
export function writeConfiguration(rule: IgnoreRule): string | null {
  if (Object.values(rule).some((value) => value.includes("*"))) return null;
  // A JSON string is also a YAML string, whatever it holds.
  const fields = Object.entries(rule).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return `ignore:\n  - ${fields.join("\n    ")}`;
}

/** Keeps the operations in which the rule matches a span. They must all have the rule's name. */
async function keepMatched(
  { store }: LedgerContext,
  rule: IgnoreRule,
  listed: ListedOperation[],
): Promise<ListedOperation[]> {
  if ("service" in rule) {
    const service = await store.strings.find("service", rule.service);
    return listed.filter(({ account }) => account.services.some((each) => each === service));
  }
  const layer = await resolveLayerId(store, { layer: makeLayer(rule.from, rule.to) });
  return listed.filter(({ account }) => account.attemptRecords.some((each) => each.layer === layer));
}

/**
 * Counts one operation of each form again from its spans. Each must be like the suspect, and the figures are exact only
 * if the rule leaves nothing of it.
 */
async function checkForms(
  ledger: LedgerContext,
  { rule, isAlike }: ProposedRule,
  matched: ListedOperation[],
): Promise<boolean> {
  const forms = groupBy(matched, ({ account: { services, attemptRecords } }) =>
    JSON.stringify([services, attemptRecords.map(({ layer }) => layer)]),
  );
  if (forms.size > MOST_RECOUNTED) return false;
  const records = Array.from(forms.values(), (own) => (own[0] as ListedOperation).record);
  const traces = await loadOperationTraces(ledger, records);
  const withRule = { ...ledger, rules: { ...ledger.rules, ignore: [...ledger.rules.ignore, rule] } };
  return (
    recountFromTraces(traces, ledger, records, 0).every((operation) => !operation || isAlike(operation)) &&
    !recountFromTraces(traces, withRule, records, 0).some(Boolean)
  );
}

function readFigures(aggregates: Aggregates<never>): PredictedFigures {
  const summary = summarise(makeLayerView({}), aggregates);
  const { demand, workMs, timeToUsefulMs } = summary;
  return { demand, usefulShare: usefulShare(summary), workMs, p99Ms: timeToUsefulMs.p99 };
}

/** Returns undefined if the rule would remove a tagged operation, an operation of another sort, or only a part of some operation. */
export async function predictChange(
  ledger: LedgerContext,
  selection: Selection,
  proposed: ProposedRule,
): Promise<Prediction | undefined> {
  const [{ store }, { rule }] = [ledger, proposed];
  const { found, next } = await listOperations(store, { ...selection, name: rule.operation }, { limit: MOST_READ });
  const toStart = ({ account }: ListedOperation): number => toMillis(account.startedAt);
  const from = next ? 1000 * (Math.floor(toStart(found.at(-1) as ListedOperation) / 1000) + 1) : selection.from;
  const within = found.filter((listed) => toStart(listed) >= (from ?? 0));
  const matched = await keepMatched(ledger, rule, within);
  const isUntagged = matched.every(({ account }) => account.flags & OperationFlag.inferred);
  if (matched.length === 0 || !isUntagged || !(await checkForms(ledger, proposed, matched))) return undefined;

  const aggregates = await queryAggregates(store, { ...selection, from }, ["totals", "times"]);
  const before = readFigures(aggregates);
  for (const { account } of matched) aggregate(account, -1, () => aggregates);
  return {
    window: { from: from ?? null, to: selection.to ?? null },
    operations: matched.length,
    before,
    after: readFigures(aggregates),
  };
}
