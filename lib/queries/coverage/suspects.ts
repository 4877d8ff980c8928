// Finds untagged operations that are counted as demand, but that behave like a timer or a stream. The spans cannot show
// that nobody asked for them, so Goodput only proposes a rule. See "Suspected noise" in docs/background.md.
import { groupBy } from "../../collections";
import { formatDuration, formatShare } from "../../format";
import { MEMBER, splitPairKey } from "../../ledger/measures/aggregates";
import { type Attempt, isRead } from "../../ledger/rules/attempts";
import type { Operation } from "../../ledger/rules/operation";
import type { Store } from "../../store/store";
import { dimensionFromKey, narrowByMember } from "../core/breakdown";
import { topKeys } from "../core/narrow-tables";
import { queryAggregates, type Selection, toMillis } from "../core/selection";
import { loadTexts } from "../core/texts";
import { type LedgerContext, recountOperations } from "../operations/find";
import { type ListedOperation, listOperations } from "../operations/list";
import { buildIgnoreRule, type IgnoreRule, type Prediction, predictChange, writeConfiguration } from "./ignore-rule";
import { FEWEST_OPERATIONS, findPeriod, findRenewedDuration, mostlyHolds } from "./rhythms";

/** A name that is not among the first few by demand or by work changes the figures too little to be worth a rule. */
const NAMES_BY_DEMAND = 20;
const NAMES_BY_WORK = 5;
const LATEST_EXAMINED = 100;
const SHOWN = 3;
const MOST_TIME_IN_CALLS = 0.1;
const LEAST_WORK_SHARE = 0.1;
/** An RPC does not say whether it writes, so its name has to. */
const READING_RPC = /[/.](?:get|list|fetch|poll|check|watch)[^/.]*$/i;

export interface Suspect extends Prediction {
  name: string;
  behavesLike: "timer" | "stream";
  /** Says in a sentence why the operations are suspected. */
  evidence: string;
  /** Null, like `configuration`, if a name holds a `*`. No rule can match such a name alone. */
  rule: IgnoreRule | null;
  /** The rule as YAML, to paste into the configuration file. */
  configuration: string | null;
}

type Rhythm = { period: number; timers: number } | { duration: number };

async function listCandidateNames(store: Store, selection: Selection): Promise<string[]> {
  const isName = (key: number): boolean => dimensionFromKey(key) === "name";
  const { members } = await queryAggregates(store, selection, ["members"], narrowByMember(isName));
  const findTop = (most: number, column: number): number[] =>
    topKeys(members, most, (read, key) => (isName(key) && read(MEMBER.demand) >= FEWEST_OPERATIONS ? read(column) : 0));
  const keys = new Set([...findTop(NAMES_BY_WORK, MEMBER.work), ...findTop(NAMES_BY_DEMAND, MEMBER.demand)]);
  const texts = await loadTexts(
    store,
    Array.from(keys, (key) => splitPairKey(key)[1]),
  );
  return [...texts.values()];
}

/** A request that is slow because its calls are slow, or that fails, shows trouble and is not a stream. */
function waitsIdly({ account: { usefulAt, attemptRecords } }: ListedOperation): boolean {
  const [entry] = attemptRecords;
  return usefulAt > 0 && entry !== undefined && entry.inDependency <= MOST_TIME_IN_CALLS * entry.duration;
}

function findRhythm(listed: ListedOperation[]): Rhythm | undefined {
  const accounts = listed.map(({ account }) => account);
  const duration = mostlyHolds(listed, waitsIdly) ? findRenewedDuration(accounts) : undefined;
  return duration ? { duration } : findPeriod(accounts);
}

/** A scheduled job that writes is real work, and a lone INTERNAL span calls nothing. */
const changesNothing = (attempt: Attempt): boolean =>
  isRead(attempt) ||
  attempt.outer.fact.shape.kind === "internal" ||
  (attempt.rpc && READING_RPC.test(attempt.outer.fact.shape.name));

/** Users can arrive at a steady rate too. So only an operation that begins inside a service can be a timer. */
function mayBeNoise(rhythm: Rhythm, { key, entries, attempts }: Operation): boolean {
  const entry = entries.length === 1 ? entries[0]?.outer : undefined;
  if (!entry || key.identity !== "inferred" || !attempts.every(changesNothing)) return false;
  const { shape, parentId } = entry.fact;
  if ("duration" in rhythm) return shape.kind === "server" || shape.kind === "client";
  return !parentId && (shape.kind === "client" || shape.kind === "internal");
}

function describeEvidence(rhythm: Rhythm, rule: IgnoreRule, workShare: number): string {
  if ("duration" in rhythm)
    return `Each mostly waits for about ${formatDuration(toMillis(rhythm.duration))} and is renewed as soon as it ends, and together they are ${formatShare(workShare)} of all work.`;
  const timers = rhythm.timers > 1 ? ` on each of ${rhythm.timers} timers` : "";
  return `One starts in ${"service" in rule ? rule.service : rule.from} every ${formatDuration(toMillis(rhythm.period))}${timers}, with no request behind it, and writes nothing.`;
}

async function examine(
  ledger: LedgerContext,
  selection: Selection,
  listed: ListedOperation[],
): Promise<Suspect | undefined> {
  const rhythm = findRhythm(listed);
  // The newest operations may still lack spans.
  const typical = listed[listed.length >> 1] as ListedOperation;
  const [sample] = rhythm ? await recountOperations(ledger, [typical.record], 0) : [];
  const rule = sample && buildIgnoreRule(sample);
  if (!rhythm || !rule || !mayBeNoise(rhythm, sample)) return undefined;
  const isAlike = (operation: Operation): boolean => mayBeNoise(rhythm, operation);
  const prediction = await predictChange(ledger, selection, { rule, isAlike });
  if (!prediction) return undefined;

  const isStream = "duration" in rhythm;
  const workShare = 1 - prediction.after.workMs / prediction.before.workMs;
  const halvesP99 = (prediction.after.p99Ms ?? 0) <= (prediction.before.p99Ms ?? 0) / 2;
  if (isStream && workShare < LEAST_WORK_SHARE && !halvesP99) return undefined;
  const configuration = writeConfiguration(rule);
  return {
    name: sample.name,
    behavesLike: isStream ? "stream" : "timer",
    evidence: describeEvidence(rhythm, rule, workShare),
    rule: configuration === null ? null : rule,
    configuration,
    ...prediction,
  };
}

/** Returns none under a filter by layer, because a rule removes whole operations and not their part in one layer. */
export async function findSuspects(ledger: LedgerContext, selection: Selection): Promise<Suspect[]> {
  const suspects = new Map<string, Suspect>();
  for (const name of selection.layer ? [] : await listCandidateNames(ledger.store, selection)) {
    const { found } = await listOperations(ledger.store, { ...selection, name }, { limit: LATEST_EXAMINED });
    const untagged = found.filter(({ record }) => record.key.identity === "inferred");
    // One name, such as `GET`, can cover several pollers and some requests. Their first layers tell them apart.
    for (const listed of groupBy(untagged, ({ account }) => account.attemptRecords[0]?.layer).values()) {
      const suspect = await examine(ledger, selection, listed);
      if (suspect) suspects.set(suspect.configuration ?? name, suspect);
      if (suspects.size === SHOWN) return [...suspects.values()];
    }
  }
  return [...suspects.values()];
}
