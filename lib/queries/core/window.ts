import type { Store } from "../../store/store";
import { queryExtent } from "./extent";
import { PROVISIONAL_MS } from "./horizons";
import { parseSelection } from "./parameters";
import type { Selection } from "./selection";
import { EXACT_MS, fitStepToResolution, queryTimeResolution } from "./time-resolution";

const MINUTE = 60_000;
const DAY = 86_400_000;
const WANTED_POINTS = 180;
const STEPS_MS = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400].map(
  (seconds) => seconds * 1000,
);

/** The time range that a page shows. Times are epoch milliseconds. */
export interface Window {
  from: number;
  to: number;
  stepMs: number;
  /** This is more than a second if part of the window is sealed. */
  resolutionMs: number;
  now: number;
  /** True if the window moves with the clock. */
  rolling: boolean;
  /** The first and the last start of any operation up to now. Nothing is known outside this range. */
  data: { from: number; to: number } | null;
  /** Is set if the store has no operation, but does have background work. */
  hasOnlyBackground?: boolean;
}

export interface View {
  window: Window;
  selection: Selection;
}

/** Returns a round step that divides a window into no more points than a chart can show. */
export const chooseStep = (lengthMs: number): number =>
  STEPS_MS.find((step) => lengthMs / step <= WANTED_POINTS) ?? Math.ceil(lengthMs / WANTED_POINTS / DAY) * DAY;

/**
 * Returns the last 15 minutes, or fewer while there is less data. If those minutes are empty, returns the latest data.
 */
async function defaultWindow(
  store: Store,
  data: Window["data"],
  now: number,
  background: boolean,
): Promise<Pick<Window, "from" | "to" | "rolling">> {
  if (!data || data.to > now - 15 * MINUTE) {
    const minutes = [1, 2, 5].find((length) => data && data.from >= now - length * MINUTE) ?? 15;
    return { from: now - minutes * MINUTE, to: now, rolling: true };
  }
  const latest = (await queryExtent(store, { from: data.to - 7 * DAY, to: data.to }, background)) ?? data;
  // The window is a little longer, so that the charts include the attempts and results of the last operations.
  return { from: latest.from, to: latest.to + 2 * chooseStep(latest.to - latest.from), rolling: false };
}

/** Chooses a page's window and selection. Unlike a request to the API, a page always has a bounded window, and shows estimates. */
export async function resolveView(store: Store, parameters: URLSearchParams, now: number): Promise<View> {
  const asked = parseSelection(parameters, now);
  const unasked = asked.from === undefined && asked.to === undefined;
  // Data from before an hour of silence does not show what is normal now.
  const lately = unasked ? await queryExtent(store, { from: now - 75 * MINUTE, to: now + MINUTE }) : undefined;
  const data =
    lately && lately.to > now - 15 * MINUTE
      ? lately
      : ((await queryExtent(store, { to: now + MINUTE })) ?? (await queryExtent(store, {})) ?? null);
  const shown = data ?? (await queryExtent(store, {}, true)) ?? null;
  const hasOnlyBackground = shown !== data;
  const { from, to, rolling } = unasked
    ? await defaultWindow(store, shown, now, hasOnlyBackground)
    : {
        from: asked.from ?? Math.min(shown?.from ?? now, asked.to ?? now),
        to: asked.to ?? Math.max(now, asked.from ?? now),
        rolling: (parameters.get("to") || "now").startsWith("now"),
      };
  const resolutionMs = await queryTimeResolution(store, { ...asked, from, to });
  const stepMs = fitStepToResolution(resolutionMs, chooseStep(to - from));
  const snapped =
    resolutionMs > EXACT_MS
      ? { from: Math.floor(from / resolutionMs) * resolutionMs, to: Math.ceil(to / resolutionMs) * resolutionMs }
      : { from, to };
  // A rolling window starts on a whole step, so that its points do not move between updates.
  const edges = rolling ? { from: Math.floor(from / stepMs) * stepMs, to: Math.ceil(to / 1000) * 1000 } : snapped;
  return {
    window: { ...edges, stepMs, resolutionMs, now, rolling, data, hasOnlyBackground },
    selection: { ...asked, ...edges, estimated: true },
  };
}

export interface Bucket {
  t: number;
  /** How much of the bucket lies within the window. */
  seconds: number;
  /** False before the first data, and where spans cannot have arrived yet. Charts show a gap there, and not a zero. */
  known: boolean;
}

export function windowBuckets({ from, to, stepMs, now, data }: Window): Bucket[] {
  const buckets: Bucket[] = [];
  const knownTo = Math.max(data?.to ?? 0, now - PROVISIONAL_MS);
  for (let t = Math.floor(from / stepMs) * stepMs; t < to; t += stepMs) {
    const seconds = (Math.min(to, t + stepMs) - Math.max(from, t)) / 1000;
    buckets.push({ t, seconds, known: data !== null && t + stepMs > data.from && t < knownTo });
  }
  return buckets;
}
