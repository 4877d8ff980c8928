import { contains } from "./ranges";
import { RecordKind } from "./records";
import type { Progress, Range, Store } from "./store";

/** Whole minutes of one UTC day, in epoch microseconds. `at` is when the last of them was sealed, in milliseconds. */
export interface Sealed extends Range {
  at: number;
}

/**
 * The keeper gives one order at a time, and waits until every partition has carried it out.
 * So spans go only once every operation that they belong to is in the totals for good.
 */
export type Order = { id: number } & (
  | { kind: "archive" }
  | { kind: "sweep"; from: number[]; to: number[] }
  | { kind: "revisit" }
  | { kind: "forget"; days: number[] }
);

/** Where retention has got to. Lists of numbers have a position for each lane. */
export interface Sealing {
  id: "state";
  /** When retention first ran, in milliseconds. Nothing is taken to have arrived before then. */
  since: number;
  /** Spans that start in these are no longer taken. */
  sealed: Sealed[];
  /** Those of them whose operations are yet to be archived, and the blocks that then follow. */
  closing: { ranges: Range[]; upTo: number[]; at: number } | null;
  order: Order | null;
  swept: number[];
  revisitedAt: number;
  /** Why no span is taken, if the store is past its size and nothing more can go. */
  full: string | null;
}

export const SEALING = new RecordKind<Sealing>("sealing", () => 0);

const UNSEALED: Sealing = {
  id: "state",
  since: 0,
  sealed: [],
  closing: null,
  order: null,
  swept: [],
  revisitedAt: 0,
  full: null,
};

export const sealingOf = async ({ records }: Pick<Store, "records">): Promise<Sealing> =>
  (await SEALING.get(records, "state")) ?? UNSEALED;

export const hasObeyed = ({ order: own }: Progress, { order }: Sealing): boolean =>
  order === null || (own.id === order.id && own.done);

/** Whether a partition has moved the operations that started at this time into its sealed totals. */
export function isArchived(time: number, { sealed, closing, order }: Sealing, { order: own }: Progress): boolean {
  if (!contains(sealed, time)) return false;
  return (
    !closing ||
    !contains(closing.ranges, time) ||
    (order?.kind === "archive" && own.id === order.id && (own.done || time < own.cursor))
  );
}
