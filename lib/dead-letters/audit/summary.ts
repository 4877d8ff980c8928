// The summary of the backlog. It is built from the running counts, so its cost does not grow with the backlog.
import { groupBy, sum } from "../../collections";
import { compareText } from "../../ledger/facts/fact";
import { HOUR_MS, MINUTE_MS, TIME_FACETS, type TimeKind } from "../../store/dead-letters/counts";
import {
  type Cause,
  type Count,
  type DeadLetterPlace,
  type DeadLetterReader,
  isOpen,
  PLACES,
  type SourceState,
  VERDICTS,
  type Verdict,
} from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { CUSTODY_PLACES, initialSourceState } from "../custody/state";
import { type CauseKind, classifyCause } from "../verdicts/cause-kind";
import { type Recurrence, readRecurrences } from "./recurrence";

const DAY_MS = 24 * HOUR_MS;
/** The upper limits of the age groups of open dead letters. A last group holds everything older. */
const AGES_MS = [HOUR_MS, 4 * HOUR_MS, DAY_MS, 7 * DAY_MS];
const CAUSES_SHOWN = 200;

export interface CauseRow {
  /** Null for the row that adds up all the causes beyond the limit. */
  id: number | null;
  cause: string;
  count: number;
  unclaimed: number;
  kind: CauseKind;
  fixed: Cause["fixed"];
  recurred: Recurrence | null;
  verdicts: Record<Verdict, number>;
}

export interface Backlog {
  /** How many open dead letters Goodput knows of. */
  depth: number;
  oldestAt: number | null;
  ages: number[];
  /** How many dead letters died, and how many were closed, since `dayFrom`. */
  inflow: number;
  outflow: number;
  /**
   * The dead letters whose time of death is unknown, which `oldestAt`, `ages` and `inflow` leave out: how many are open,
   * when the first of those was seen, and how many were first seen since `dayFrom`.
   */
  undated: { depth: number; firstSeenAt: number | null; inflow: number };
  /** If its time of death is unknown, a dead letter's wait is counted from when it was first seen. */
  overdue: { unclaimed: number; unresolved: number };
}

export interface QueueRow extends Backlog {
  queue: string;
  /** How many originals Goodput holds. */
  inCustody: number;
  /** How many messages were replayed and have not been seen done. */
  replayed: number;
  /** Null unless the configuration has a source for this queue. */
  source: (Omit<SourceState, "name"> & { type: string; replay: boolean }) | null;
}

export interface DeadLetterSummary extends Backlog {
  verdicts: Record<Verdict, number>;
  /** The most common cause comes first. The counts add up to the depth. */
  causes: CauseRow[];
  /** The three causes with the most deaths since `dayFrom`, including dead letters that are closed. */
  today: { id: number; cause: string; count: number; recurred: Recurrence | null }[];
  queues: QueueRow[];
  /** The start of the first whole hour in the last 24 hours. */
  dayFrom: number;
  /** A dead letter that died before these times is overdue. */
  dueBefore: { unclaimed: number; unresolved: number };
  /** The newest id. An action whose filter includes this value covers only what this summary counted. */
  upTo: number;
}

const total = (counts: Count[]): number => sum(counts.map(({ count }) => count));
const onlyOpen = (counts: Count[]): Count[] => counts.filter(({ status }) => isOpen(status));
const onlyUnclaimed = (counts: Count[]): Count[] => counts.filter(({ status }) => status === "unclaimed");
const countVerdicts = (counts: Count[]): Record<Verdict, number> =>
  Object.fromEntries(
    VERDICTS.map((verdict, index) => [verdict, total(counts.filter(({ at }) => at === index))]),
  ) as Record<Verdict, number>;
const rankByCause = (counts: Count[]): [number, Count[]][] =>
  [...groupBy(counts, ({ cause }) => cause)].sort(([a, first], [b, second]) => total(second) - total(first) || a - b);

/** Returns the time `ms` ago, rounded down to a minute, because deaths are counted by the minute. */
const minuteBefore = (now: number, ms: number): number => Math.floor((now - ms) / MINUTE_MS) * MINUTE_MS;

const ONWARDS = Number.MAX_SAFE_INTEGER;
/** A dead letter that was replaced is left out, because its successor is counted. */
const withoutReplaced = (counts: Count[]): Count[] => counts.filter(({ status }) => status !== "replaced");

/** Counts the deaths since `time`, or the first sightings of undated dead letters. `time` must be a whole minute. */
export async function countSince(reader: DeadLetterReader, kind: TimeKind, time: number): Promise<Count[]> {
  const [facets, hour] = [TIME_FACETS[kind], Math.ceil(time / HOUR_MS)];
  const minutes = await reader.counts(facets.minute, { from: time / MINUTE_MS, to: hour * 60 });
  return withoutReplaced([...minutes, ...(await reader.counts(facets.hour, { from: hour, to: ONWARDS }))]);
}

async function countSinceEach(
  reader: DeadLetterReader,
  kind: TimeKind,
  times: number[],
): Promise<Map<number, Count[]>> {
  const counts = new Map<number, Count[]>();
  for (const time of new Set(times)) counts.set(time, await countSince(reader, kind, time));
  return counts;
}

async function buildCauseRows(reader: DeadLetterReader, counts: Count[]): Promise<CauseRow[]> {
  const groups = rankByCause(counts);
  const rest = groups.splice(CAUSES_SHOWN);
  const causes = await reader.causes(groups.map(([id]) => id));
  const recurrences = await readRecurrences(reader, causes);
  const toRow = (cause: Omit<Cause, "id">, id: number | null, own: Count[]): CauseRow => ({
    id,
    cause: cause.text,
    count: total(own),
    unclaimed: total(onlyUnclaimed(own)),
    kind: classifyCause(cause.text),
    fixed: cause.fixed,
    recurred: (id !== null && recurrences.get(id)) || null,
    verdicts: countVerdicts(own),
  });
  return [
    ...groups.map(([id, own]) => toRow(causes.get(id) as Cause, id, own)),
    ...(rest.length
      ? [
          toRow(
            { text: `${rest.length} rarer causes`, fixed: null },
            null,
            rest.flatMap(([, own]) => own),
          ),
        ]
      : []),
  ];
}

export function queryDeadLetterSummary(
  { store, config }: AppContext,
  only: string | undefined,
  now: number,
): Promise<DeadLetterSummary> {
  const { unclaimedHours, unresolvedHours, sources } = config.deadLetters;
  const dueBefore = {
    unclaimed: minuteBefore(now, unclaimedHours * HOUR_MS),
    unresolved: minuteBefore(now, unresolvedHours * HOUR_MS),
  };
  const dayFrom = Math.ceil((now - DAY_MS) / HOUR_MS) * HOUR_MS;
  return store.deadLetters.read(async (reader) => {
    const [waiting, places, oldest, firstSeen, states] = await Promise.all([
      reader.counts("verdict").then(onlyOpen),
      reader.counts("place"),
      reader.oldest("died"),
      reader.oldest("seen"),
      reader.sources(),
    ]);
    const times = [dueBefore.unclaimed, dueBefore.unresolved, dayFrom];
    const died = await countSinceEach(reader, "died", [...AGES_MS.map((age) => minuteBefore(now, age)), ...times]);
    const seen = await countSinceEach(reader, "seen", [0, ...times]);
    const closed = withoutReplaced(await reader.counts("closedHour", { from: dayFrom / HOUR_MS, to: ONWARDS }));
    const inQueue = (queue: string | undefined, counts: Count[]): Count[] =>
      counts.filter((each) => (queue ?? each.queue) === each.queue);
    const diedSince = (queue: string | undefined, time: number): Count[] => inQueue(queue, died.get(time) as Count[]);
    const seenSince = (queue: string | undefined, time: number): Count[] => inQueue(queue, seen.get(time) as Count[]);

    const buildBacklog = (queue: string | undefined): Backlog => {
      const own = inQueue(queue, waiting);
      const [depth, undated] = [total(own), total(onlyOpen(seenSince(queue, 0)))];
      const within = AGES_MS.map((age) => total(onlyOpen(diedSince(queue, minuteBefore(now, age)))));
      const younger = [0, ...within, depth - undated];
      const arrivedSince = (time: number): Count[] => [...diedSince(queue, time), ...seenSince(queue, time)];
      const earliest = (byQueue: Map<string, number>): number | null => {
        const firsts = [...byQueue].filter(([name]) => (queue ?? name) === name).map(([, time]) => time);
        return firsts.length ? Math.min(...firsts) : null;
      };
      return {
        depth,
        oldestAt: earliest(oldest),
        ages: younger.slice(1).map((count, at) => count - (younger[at] as number)),
        inflow: total(diedSince(queue, dayFrom)),
        outflow: total(inQueue(queue, closed)),
        undated: { depth: undated, firstSeenAt: earliest(firstSeen), inflow: total(seenSince(queue, dayFrom)) },
        overdue: {
          unclaimed: total(onlyUnclaimed(own)) - total(onlyUnclaimed(arrivedSince(dueBefore.unclaimed))),
          unresolved: depth - total(onlyOpen(arrivedSince(dueBefore.unresolved))),
        },
      };
    };
    const buildQueueRow = (queue: string): QueueRow => {
      const source = sources.find(({ name }) => name === queue);
      const { name: _, ...state } = states.find(({ name }) => name === queue) ?? initialSourceState(queue);
      const held = inQueue(queue, onlyOpen(places)).filter(({ at }) =>
        CUSTODY_PLACES.includes(PLACES[at] as DeadLetterPlace),
      );
      return {
        queue,
        ...buildBacklog(queue),
        inCustody: total(held),
        replayed: total(inQueue(queue, onlyOpen(places)).filter(({ at }) => PLACES[at] === "replayed")),
        source: source ? { ...state, type: source.type, replay: source.replay !== undefined } : null,
      };
    };

    const top = rankByCause(diedSince(only, dayFrom)).slice(0, 3);
    const named = await reader.causes(top.map(([id]) => id));
    const recurrences = await readRecurrences(reader, named);
    const queues = new Set([...[...waiting, ...closed].map(({ queue }) => queue), ...sources.map(({ name }) => name)]);
    return {
      ...buildBacklog(only),
      verdicts: countVerdicts(inQueue(only, waiting)),
      causes: await buildCauseRows(reader, inQueue(only, waiting)),
      today: top.map(([id, own]) => ({
        id,
        cause: named.get(id)?.text as string,
        count: total(own),
        recurred: recurrences.get(id) ?? null,
      })),
      queues: [...queues]
        .filter((queue) => (only ?? queue) === queue)
        .map(buildQueueRow)
        .sort((a, b) => b.depth - a.depth || compareText(a.queue, b.queue)),
      dayFrom,
      dueBefore,
      upTo: await reader.lastId(),
    };
  });
}
