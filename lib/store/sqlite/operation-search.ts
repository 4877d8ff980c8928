import { setImmediate } from "node:timers/promises";
import type { Dimension } from "../../ledger/account";
import { SECOND } from "../cover";
import type { ListRequest, OperationRow, Range, Rank, Sort, TermFilter } from "../store";
import type { Connection } from "./connection";

/**
 * How long after its start an operation's last event can be, by class. Time indexes lead with the class,
 * so that finding what was still active at a moment looks back only as far as each class requires.
 */
const REACHES = [1, 16, 256, 4096, 65_536, Infinity].map((seconds) => seconds * SECOND);
const ANY_REACH = `reach IN (${[...REACHES.keys()]})`;

export const reachOf = (length: number): number => REACHES.findIndex((reach) => length <= reach);

const ACCOUNTS_PER_RUN = 10_000;
/** Up to this many rows are quicker to sort than to look for along an index in the order wanted. */
const FEW = 20_000;

/** A condition, and the index that serves it. */
interface Condition {
  sql: string;
  values: number[];
  index: string;
}

const BY_TIME = "Operation_reach_startedAt_lastEventAt_idx";
const BY_ATTEMPTS = "Operation_attempts_startedAt_idx";
/** Those that usually narrow the most come first. */
const BY_DIMENSION: [Dimension, string][] = [
  ["tenant", "x_Operation_tenant"],
  ["name", "Operation_name_reach_startedAt_idx"],
  ["class", "x_Operation_class"],
  ["environment", "x_Operation_environment"],
];
const SORTED_BY: Record<Sort, string> = { started: "startedAt", attempts: "attempts" };

const conditionsOf = (filter: TermFilter): Condition[] =>
  BY_DIMENSION.flatMap(([dimension, index]) => {
    const term = filter[dimension];
    return term === undefined ? [] : { sql: `${dimension} = ?`, values: [term], index };
  });

const whereOf = (conditions: Omit<Condition, "index">[]): [string, number[]] => [
  conditions.map(({ sql }) => sql).join(" AND "),
  conditions.flatMap(({ values }) => values),
];

const started = ({ from, to }: Range): Omit<Condition, "index"> => ({
  sql: "startedAt >= ? AND startedAt < ?",
  values: [from, to],
});

/** The searches of the Operation table. Each names its index: SQLite has no statistics to choose by. */
export class OperationSearch {
  #reaches: number[] | undefined;

  constructor(private readonly connection: Connection) {}

  /** Call when operations have been written. */
  forget(): void {
    this.#reaches = undefined;
  }

  extent(range: Range): Range | undefined {
    const ends = this.#reachesInUse().flatMap((reach) =>
      ["min", "max"].flatMap((end) => {
        const sql = `SELECT ${end}(startedAt) FROM Operation INDEXED BY ${BY_TIME} WHERE reach = ? AND ${started(range).sql}`;
        return this.connection.value<number>(sql, [reach, range.from, range.to]) ?? [];
      }),
    );
    return ends.length ? { from: Math.min(...ends), to: Math.max(...ends) + 1 } : undefined;
  }

  async *accounts(filter: TermFilter, range: Range, earlier: boolean): AsyncIterable<Buffer> {
    const conditions = conditionsOf(filter);
    const table = `Operation INDEXED BY ${conditions[0]?.index ?? BY_TIME}`;
    for (const reach of this.#reachesInUse()) {
      const ofReach = { sql: "reach = ?", values: [reach] };
      let from = earlier ? Math.max(0, range.from - (REACHES[reach] as number)) : range.from;
      while (from < range.to) {
        const [ahead, aheadValues] = whereOf([
          ...conditions.slice(0, 1),
          ofReach,
          started({ from: from + 1, to: range.to }),
        ]);
        const limit = `SELECT startedAt FROM ${table} WHERE ${ahead} ORDER BY startedAt LIMIT 1 OFFSET ${ACCOUNTS_PER_RUN}`;
        const to = this.connection.value<number>(limit, aheadValues) ?? range.to;
        const active = { sql: "lastEventAt >= ?", values: [range.from] };
        const [where, values] = whereOf([...conditions, ofReach, started({ from, to }), active]);
        const run = this.connection.value<Buffer>(
          `SELECT CAST(group_concat(account, '') AS BLOB) FROM ${table} WHERE ${where}`,
          values,
        );
        if (run) yield run;
        if (to < range.to) await setImmediate();
        from = to;
      }
    }
  }

  list({ range, filter, outcome, minAttempts, sort, below, limit }: ListRequest): (OperationRow & { rank: Rank })[] {
    const indexed = conditionsOf(filter);
    if (outcome)
      indexed.splice(2, 0, { sql: "outcome > 0 AND outcome = ?", values: [outcome], index: "x_Operation_outcome" });
    const enough =
      minAttempts === undefined ? [] : [{ sql: "attempts >= ?", values: [minAttempts], index: BY_ATTEMPTS }];
    const window = started(
      below && sort === "started" ? { from: range.from, to: Math.min(range.to, below[1] + 1) } : range,
    );
    const rank = `${SORTED_BY[sort]}, startedAt, tiebreak`;
    const [where, values] = whereOf([
      ...indexed,
      ...enough,
      window,
      ...(outcome === 0 ? [{ sql: "outcome = 0", values: [] }] : []),
      ...(below ? [{ sql: `(${rank}) < (?, ?, ?)`, values: below }] : []),
    ]);
    const order = [...new Set(rank.split(", "))].map((column) => `${column} DESC`);
    const select = (index: string, reach: string): [number, Buffer, Buffer, ...Rank][] =>
      this.connection.all(
        `SELECT row, account, dossier, ${rank} FROM Operation WHERE row IN (
           SELECT row FROM Operation INDEXED BY ${index} WHERE ${where} AND ${reach} ORDER BY ${order} LIMIT ?)`,
        [...values, limit],
      );

    const inTime = indexed.length ? indexed : [{ sql: "1", values: [], index: BY_TIME }];
    const narrow = (sort === "started" ? enough : inTime).find((condition) => this.#isFew(condition, window));
    const rows =
      narrow || sort !== "started"
        ? select(narrow?.index ?? BY_ATTEMPTS, ANY_REACH)
        : this.#reachesInUse().flatMap((reach) => select((inTime[0] as Condition).index, `reach = ${reach}`));
    return rows.map(([row, account, dossier, ...rank]) => ({ row, account, dossier, rank }));
  }

  #isFew(condition: Condition, window: Omit<Condition, "index">): boolean {
    const inWindow = condition.index === BY_ATTEMPTS ? [] : [{ sql: ANY_REACH, values: [] }, window];
    const [where, values] = whereOf([condition, ...inWindow]);
    const sql = `SELECT 1 FROM Operation INDEXED BY ${condition.index} WHERE ${where} LIMIT 1 OFFSET ${FEW}`;
    return this.connection.value(sql, values) === undefined;
  }

  #reachesInUse(): number[] {
    const sql =
      "SELECT json_group_array(value) FROM json_each(?) WHERE EXISTS (SELECT 1 FROM Operation WHERE reach = value)";
    this.#reaches ??= this.connection.json<number>(sql, [JSON.stringify([...REACHES.keys()])]);
    return this.#reaches;
  }
}
