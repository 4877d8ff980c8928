import type { Dimension } from "../../ledger/account";
import { SECOND } from "../cover";
import type { Range, TermFilter } from "../store";

// Every search of the Operation table names its index, because SQLite has no statistics to choose by.

/**
 * How long after its start an operation's last event can be, by class. Time indexes lead with the class,
 * so that finding what was still active at a moment looks back only as far as each class requires.
 */
export const REACHES = [1, 16, 256, 4096, 65_536, Infinity].map((seconds) => seconds * SECOND);

export const reachOf = (length: number): number => REACHES.findIndex((reach) => length <= reach);

/** The earliest start of an operation of this class that can have an event at `time`. */
export const lookBack = (time: number, reach: number): number => Math.max(0, time - (REACHES[reach] as number));

export interface Condition {
  sql: string;
  values: number[];
}

/** A condition that an index serves. All but BY_ATTEMPTS go on with reach and start. */
export interface Indexed extends Condition {
  index: string;
}

export const BY_TIME: Indexed = { sql: "TRUE", values: [], index: "Operation_reach_startedAt_lastEventAt_idx" };
export const BY_ATTEMPTS = "Operation_attempts_startedAt_idx";

/** Those that usually narrow the most come first. */
const BY_DIMENSION: [Dimension, string][] = [
  ["tenant", "x_Operation_tenant"],
  ["name", "Operation_name_reach_startedAt_idx"],
  ["policy", "x_Operation_policy"],
  ["class", "x_Operation_class"],
  ["environment", "x_Operation_environment"],
];

export const conditionsOf = (filter: TermFilter): Indexed[] =>
  BY_DIMENSION.flatMap(([dimension, index]) => {
    const term = filter[dimension];
    return term === undefined ? [] : { sql: `${dimension} = ?`, values: [term], index };
  });

export const allOf = (conditions: Condition[]): Condition => ({
  sql: conditions.map(({ sql }) => sql).join(" AND "),
  values: conditions.flatMap(({ values }) => values),
});

export const startedIn = (reach: number, { from, to }: Range): Condition => ({
  sql: "reach = ? AND startedAt >= ? AND startedAt < ?",
  values: [reach, from, to],
});

export const activeFrom = (time: number): Condition => ({ sql: "lastEventAt >= ?", values: [time] });
