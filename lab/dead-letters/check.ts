// Compares Goodput's verdicts and replays with the workers' own records and with the database.

import { groupBy } from "../../lib/collections";
import type { Verdict } from "../../lib/store/dead-letters/store";

/** One run of a worker's handler, as the worker printed it. Times are epoch milliseconds. */
export interface Delivery {
  delivery: string;
  order: number;
  at: number;
  /** RabbitMQ says that it has delivered this message before. */
  redelivered?: boolean;
  /** Two deliveries have the same position if the broker handed over the same copy of a message. */
  position?: string;
  /** Absent if the worker was killed first. */
  ok?: boolean;
  /** The database has a booking from this delivery. */
  booked: boolean;
}

export interface JudgedLetter {
  order: number;
  verdict: Verdict;
}

export interface TrialRecord {
  /** The orders that the broker confirmed, and those of them that can never succeed. */
  orders: number[];
  invalid: number[];
  /** The earliest delivery comes first. */
  deliveries: Delivery[];
  /** When the worker or the broker was killed. */
  killedAt: number[];
  /** The verdicts of all dead letters, after the causes were marked fixed and before anything was replayed. */
  judged: JudgedLetter[];
  judgedAt: number;
  /** The orders that Goodput replayed, with the time of the first send. */
  replayed: { order: number; at: number }[];
  /** The orders whose dead letters Goodput finally closed, or finally judged `already_done`. */
  calledDone: number[];
  /** The orders that finally have an open dead letter, and those that the broker's dead-letter queue then holds. */
  open: number[];
  originals: number[];
}

/** What made an order's second or later booking. */
export type Duplicator = "replay" | "redelivery" | "retry" | "unexplained";

/** Each list has the orders that it is about. */
export interface TrialFindings {
  duplicates: Record<Duplicator, number[]>;
  wronglySafe: number[];
  wronglyDone: number[];
  lost: number[];
  trulySafe: JudgedLetter[];
}

/** A duplicate of a replayed order is blamed on the replay, unless the records show that something else made it. */
function findDuplicator(record: TrialRecord, own: Delivery[], before: Delivery, again: Delivery): Duplicator {
  const replayedAt = record.replayed.find(({ order }) => order === again.order)?.at ?? Infinity;
  if (before.at < replayedAt && again.at >= replayedAt) return "replay";
  const since = own.slice(own.indexOf(before) + 1, own.indexOf(again) + 1);
  const wasKilled = record.killedAt.some((at) => at >= before.at && at <= again.at);
  if (wasKilled && since.some(({ redelivered }) => redelivered)) return "redelivery";
  if (before.ok === false) return "retry";
  if (again.position !== undefined && since.some(({ position }) => position === before.position)) return "redelivery";
  return again.at >= replayedAt ? "replay" : "unexplained";
}

export function checkTrial(record: TrialRecord): TrialFindings {
  const byOrder = groupBy(record.deliveries, ({ order }) => order);
  const listBooked = (order: number): Delivery[] => byOrder.get(order)?.filter(({ booked }) => booked) ?? [];
  const wasBooked = (order: number): boolean => listBooked(order).some(({ at }) => at < record.judgedAt);
  const listJudged = (wanted: Verdict): number[] =>
    record.judged.filter(({ verdict }) => verdict === wanted).map(({ order }) => order);

  const duplicates: TrialFindings["duplicates"] = { replay: [], redelivery: [], retry: [], unexplained: [] };
  for (const [order, own] of byOrder) {
    const booked = listBooked(order);
    for (const [at, again] of booked.slice(1).entries())
      duplicates[findDuplicator(record, own, booked[at] as Delivery, again)].push(order);
  }
  const [invalid, open, originals] = [new Set(record.invalid), new Set(record.open), new Set(record.originals)];
  const isMissing = (order: number): boolean => listBooked(order).length === 0;
  return {
    duplicates,
    wronglySafe: listJudged("safe").filter(wasBooked),
    wronglyDone: [
      ...new Set([
        ...listJudged("already_done").filter((order) => !wasBooked(order)),
        ...record.calledDone.filter(isMissing),
      ]),
    ],
    lost: record.orders.filter((order) => isMissing(order) && !(open.has(order) && originals.has(order))),
    trulySafe: record.judged.filter(({ order }) => !invalid.has(order) && !wasBooked(order)),
  };
}
