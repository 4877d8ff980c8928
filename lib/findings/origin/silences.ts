// Some clients wait for a database that is down without ending any span. The service then seems to be slow itself, or
// out of connections, and the only sign of the database is that the calls to it have stopped.

import { groupBy } from "../../collections";
import { type History, type LayerHistory, type LayerPeriod, nameCallee } from "../history";
import { rate, total } from "../periods";
import { type LayerShift, overlap } from "./layer-shift";
import { findOrigins } from "./origins";
import { findUntracedPoolEpisodes } from "./pools";
import type { Slowdown } from "./slowdowns";

type Stall = Omit<LayerShift, "layerHistory"> & { layerHistory: LayerHistory } & Partial<
    Pick<Slowdown, "delayMs" | "addedMs" | "operations">
  >;

/** The calls to one system that stopped while their callers stalled. The longest stall comes first. */
export interface Silence {
  layerHistory: LayerHistory;
  stalls: [Stall, ...Stall[]];
  usualPerSecond: number;
  perSecond: number;
}

/** A service has stalled if this much time is added to its own work on each request. */
const STALL_MS = 1000;
/** At the usual rate at least this many calls would have succeeded, and at most this share of them did. */
const SILENT = { expected: 20, share: 0.1 };

const countSuccesses = ({ totals }: LayerPeriod): number => totals.attemptOutcomes.succeeded;

function findSilentSystem({ layerHistories }: History, stall: Stall): Silence[] {
  const service = nameCallee(stall.layerHistory);
  const silences = layerHistories.flatMap((layerHistory): Silence[] => {
    if (layerHistory.from !== service || layerHistory.system === null) return [];
    const slice = (like: LayerPeriod[]): LayerPeriod[] =>
      layerHistory.periods.filter(({ t }) => t >= (like[0]?.t ?? Infinity) && t <= (like.at(-1)?.t ?? 0));
    const [usualPerSecond, perSecond] = [stall.before, stall.during].map((like) =>
      rate(slice(like), countSuccesses),
    ) as [number, number];
    const isSilent =
      usualPerSecond * total(stall.during, ({ seconds }) => seconds) >= SILENT.expected &&
      perSecond <= SILENT.share * usualPerSecond;
    return isSilent ? [{ layerHistory, stalls: [stall], usualPerSecond, perSecond }] : [];
  });
  // A service that is stuck in its own code stops calling everything.
  const others = layerHistories.filter(({ from }) => from === service).length - silences.length;
  return new Set(silences.map(({ layerHistory }) => layerHistory.system)).size === 1 && others > 0
    ? silences.slice(0, 1)
    : [];
}

export function findSilences(history: History): Silence[] {
  const { slowdowns, slow, failing } = findOrigins(history);
  const stalled = slowdowns.filter(({ part, delayMs }) => part === "executing" && delayMs >= STALL_MS);
  const found = [...stalled, ...findUntracedPoolEpisodes(history)]
    .sort((a, b) => b.endedAt - b.startedAt - (a.endedAt - a.startedAt))
    .flatMap((stall) => findSilentSystem(history, stall))
    // A system whose own calls show the trouble has a finding already.
    .filter(
      ({ layerHistory, stalls }) =>
        ![...slow, ...failing].some(
          (origin) => origin.service === nameCallee(layerHistory) && overlap(origin, stalls[0]),
        ),
    );
  return [...groupBy(found, ({ layerHistory }) => nameCallee(layerHistory)).values()].flatMap((own) => {
    const silences: Silence[] = [];
    for (const silence of own) {
      const same = silences.find(({ stalls }) => overlap(stalls[0], silence.stalls[0]));
      if (same) same.stalls.push(silence.stalls[0]);
      else silences.push(silence);
    }
    return silences;
  });
}
