import { INCIDENTS, type Incident, STATE } from "../alerts/state";
import type { Desk } from "../dead-letters/desk";
import { type Diagnosis, diagnosisOf } from "../findings/findings";
import { extent } from "../queries/extent";
import { type LayerRow, type Layers, layers } from "../queries/layers";
import { type Overview, overview } from "../queries/overview";
import { resolutionOf, stepWithin } from "../queries/resolution";
import type { Selection } from "../queries/selection";
import { type Summary, summary } from "../queries/summary";
import { stepFor } from "../queries/window";

const MOST_LAYERS = 1000;

export interface Report extends Diagnosis {
  selection: Selection;
  summary: Summary;
  layers: LayerRow[];
  /** The layers that are too many to list, together. */
  otherLayers: Layers["other"];
  /** Null if no operation started. */
  course:
    | (Pick<Overview, "window" | "headline" | "timeline" | "changes" | "refusals"> & { incidents: Incident[] })
    | null;
  unit: string | undefined;
}

async function courseOf({ store, config }: Desk, selection: Selection, now: number): Promise<Report["course"]> {
  const data = await extent(store, selection);
  if (!data) return null;
  const [from, to] = [
    Math.max(selection.from ?? 0, data.from),
    Math.min(selection.to ?? Infinity, Math.max(data.to, data.from + 1000)),
  ];
  const resolutionMs = await resolutionOf(store, selection);
  const window = {
    from,
    to,
    resolutionMs,
    stepMs: stepWithin(resolutionMs, stepFor(to - from)),
    now,
    rolling: false,
    data,
  };
  const { headline, timeline, changes, refusals } = await overview(
    store,
    config,
    { window, selection: { ...selection, from, to } },
    "name",
  );
  const incidents = [
    ...(await INCIDENTS.list(store.records, { from })),
    ...((await STATE.get(store.records, "state"))?.open ?? []),
  ];
  return {
    window,
    headline,
    timeline,
    changes,
    refusals,
    incidents: incidents.filter(({ startedAt }) => startedAt < (selection.to ?? to + 600_000)),
  };
}

/** All that a postmortem draws on. */
export async function reportOf(desk: Desk, selection: Selection, now: number): Promise<Report> {
  const listed = await layers(desk.store, selection, MOST_LAYERS);
  return {
    selection,
    summary: await summary(desk.store, selection),
    layers: listed.layers,
    otherLayers: listed.other,
    ...(await diagnosisOf(desk, selection, now)),
    course: await courseOf(desk, selection, now),
    unit: desk.config.cost.unit,
  };
}
