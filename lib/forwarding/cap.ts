// Keeps a sampled destination within its cap. The cap lowers the share that is sent, so operations stay whole and the
// backend can still scale its counts.
import { sum } from "../collections";

/** The cap is an average over this time. */
export const CAP_BURST_MS = 10_000;
/** This part of the cap stays open to healthy traces, so that the backend still sees some of them. */
const PART_FOR_REST = 0.1;
/** A share is lowered in steps, so that the backend sees only a few different thresholds. */
const STEP = Math.SQRT1_2;
const LOWEST_SHARE = 2 ** -24;

/** A trace that has not been sent yet. It is sent if its rank is below the share for its kind. */
export interface Candidate {
  matters: boolean;
  rank: number;
  spans: number;
}

export interface Shares {
  matters: number;
  rest: number;
}

export const findShare = ({ matters }: Candidate, shares: Shares): number => (matters ? shares.matters : shares.rest);

export const countChosenSpans = (candidates: Candidate[], shares: Shares): number =>
  sum(candidates.map((each) => (each.rank < findShare(each, shares) ? each.spans : 0)));

/** Lowers the wanted shares until at most `budget` spans are chosen. The share of healthy traces gives way first. */
export function fitShares(candidates: Candidate[], wanted: Shares, budget: number): Shares {
  const count = (shares: Partial<Shares>): number => countChosenSpans(candidates, { matters: 0, rest: 0, ...shares });
  const lower = (kind: keyof Shares, room: number): number => {
    let share = wanted[kind];
    while (share > 0 && count({ [kind]: share }) > room) share = share > LOWEST_SHARE ? share * STEP : 0;
    return share;
  };
  const rest = lower("rest", Math.max(budget - count({ matters: wanted.matters }), PART_FOR_REST * budget));
  return { rest, matters: lower("matters", budget - count({ rest })) };
}

/** A token bucket of spans. Times are milliseconds. */
export class Allowance {
  #spans: number;
  #at: number | undefined;

  constructor(private readonly perSecond: number) {
    this.#spans = (perSecond * CAP_BURST_MS) / 1000;
  }

  /** Returns how many spans may be taken at `time`. After too many were taken, the result is negative. */
  readAt(time: number): number {
    const passedMs = Math.max(0, time - (this.#at ?? time));
    this.#at = time;
    this.#spans = Math.min(this.#spans + (this.perSecond * passedMs) / 1000, (this.perSecond * CAP_BURST_MS) / 1000);
    return this.#spans;
  }

  take(spans: number): void {
    this.#spans -= spans;
  }
}
