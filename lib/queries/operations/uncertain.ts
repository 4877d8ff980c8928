import { setTimeout } from "node:timers/promises";
import { groupBy } from "../../collections";
import type { Rules } from "../../ledger/rules/counting-rules";
import type { Operation } from "../../ledger/rules/operation";
import type { Store } from "../../store/store";
import type { Selection } from "../core/selection";
import { CalleeMemory } from "../layers/callee-memory";
import type { AttemptItem } from "./attempt-items";
import { buildOperationDetail, type OperationDetail, type ResolutionItem, toResolutionItem } from "./detail";
import { findAllByAddress, recountOperations, toAddress } from "./find";
import { findInFlightStart, splitUncertain, type UncertainCounts } from "./in-flight";
import { listOperations } from "./list";

const PAGE = 20;
const EVIDENCE_SHOWN = 6;
const MAX_WAIT_MS = 2000;

export interface Worklist extends UncertainCounts {
  /**
   * The operations that need a decision, oldest first. The evidence is the tries at the steps that are in doubt, and any
   * attempt that states an effect.
   */
  items: { operation: OperationDetail["operation"]; evidence: AttemptItem[]; moreEvidence: number }[];
  next: string | null;
  recent: ResolutionItem[];
}

function selectEvidence(attempts: AttemptItem[]): AttemptItem[] {
  const inDoubt = [...groupBy(attempts, ({ step }) => step).values()].filter(
    (tries) =>
      tries.some(({ outcome }) => outcome === "uncertain" || outcome === "abandoned") &&
      !tries.some(({ outcome }) => outcome === "succeeded"),
  );
  const steps = new Set(inDoubt.map(([first]) => first?.step));
  return attempts.filter(({ step, effect }) => steps.has(step) || effect);
}

export async function queryUncertain(
  store: Store,
  rules: Rules,
  selection: Selection,
  cursor: string | undefined,
  now: number,
): Promise<Worklist> {
  const { found, next } = await listOperations(store, selection, {
    outcome: ["uncertain"],
    endedBefore: findInFlightStart(now),
    sort: "oldest",
    limit: PAGE,
    cursor,
  });
  const items: Worklist["items"] = [];
  const memory = new CalleeMemory(store);
  for (const judged of await recountOperations(
    { store, rules },
    found.map(({ record }) => record),
    now,
  )) {
    if (!judged) continue;
    const { operation, attempts } = await buildOperationDetail(store, rules, judged, now, memory);
    const evidence = selectEvidence(attempts);
    items.push({
      operation,
      evidence: evidence.slice(0, EVIDENCE_SHOWN),
      moreEvidence: Math.max(0, evidence.length - EVIDENCE_SHOWN),
    });
  }
  const recent = (await store.journal.latestResolutions(PAGE)).map(toResolutionItem);
  return { ...(await splitUncertain(store, selection, now)), items, next, recent };
}

export interface Decision {
  tookEffect: boolean;
  actor: string;
  note: string;
}

/** Stores an operator's decision permanently, then waits briefly for the totals to include it. */
export async function resolveOperation(
  store: Store,
  { key, endedAt }: Operation,
  { tookEffect, actor, note }: Decision,
  now: number,
): Promise<void> {
  // The decision must be later than the spans that it is about, even if their clocks run ahead of this server's clock.
  const at = Math.max(now * 1000, endedAt);
  await store.journal.resolve({ key, outcome: tookEffect ? "completed" : "failed", at, actor, note });
  for (const until = performance.now() + MAX_WAIT_MS; performance.now() < until; await setTimeout(10)) {
    if ((await findAllByAddress(store, toAddress(key)))[0]?.record.resolution?.at === at) return;
  }
}
