// Says from the truth alone whether a fault took effect, and whether a healthy period was healthy.

import { groupBy } from "../../lib/collections";
import { findEventTime, type TimedTruth } from "./recordings";

/** The diagnosis has this long after the onset to name the cause. */
export const DEADLINE_MS = 30_000;
/** A request is slowed if it takes this much longer than is usual for its route. The least delay is above this. */
const SLOWED_BY_MS = 250;
/** If more of the users than this are slowed with no fault, the machine was too busy to record. */
const MOST_SLOWED = 0.03;
/** A healthy call is sometimes repeated, because its callee has just closed an idle connection. */
const MOST_RETRIES = 0.001;

interface Effect {
  users: number;
  failed: number;
  slowed: number;
  retries: number;
}

const findMedian = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

function measureEffect({ visits, retriedAt }: TimedTruth, healthyUntil: number, from: number, to: number): Effect {
  const healthy = groupBy(
    visits.filter(({ sentAt }) => sentAt < healthyUntil),
    ({ name }) => name,
  );
  const usualMs = new Map([...healthy].map(([name, own]) => [name, findMedian(own.map(({ tookMs }) => tookMs))]));
  const isWithin = (at: number): boolean => at >= from && at < to;
  const ended = visits.filter(({ sentAt, tookMs }) => isWithin(sentAt + tookMs));
  const answered = ended.filter(({ ending }) => ending === "answered");
  return {
    users: ended.length,
    failed: ended.length - answered.length,
    slowed: answered.filter(({ name, tookMs }) => tookMs > (usualMs.get(name) ?? Infinity) + SLOWED_BY_MS).length,
    retries: retriedAt.filter(isWithin).length,
  };
}

const formatEffect = ({ users, failed, slowed, retries }: Effect): string =>
  `${users} users, ${failed} failed, ${slowed} slowed, ${retries} retries`;

/** A recording is sound if the application was healthy before the onset, and if the fault then showed. */
export function checkRecording(truth: TimedTruth): { text: string; isSound: boolean } {
  const onset = truth.injection ? findEventTime(truth, "onset") : Infinity;
  const before = measureEffect(truth, onset, 0, onset);
  const wasHealthy =
    before.failed === 0 && before.retries <= MOST_RETRIES * before.users && before.slowed <= MOST_SLOWED * before.users;
  if (!truth.injection) return { text: formatEffect(before), isSound: wasHealthy };
  const after = measureEffect(truth, onset, onset, onset + DEADLINE_MS);
  return {
    text: `before: ${formatEffect(before)}; after: ${formatEffect(after)}`,
    isSound: wasHealthy && (after.failed + after.retries > 0 || after.slowed > 2 * before.slowed),
  };
}
