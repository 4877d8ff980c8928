import { ALERT_STATE, INCIDENTS, type Incident } from "../alerts/state";
import type { AppContext } from "../dead-letters/context";
import { type Diagnosis, type Examination, examineWindow } from "../findings/findings";
import type { Headline } from "../findings/headline/evidence";
import { writeHeadline } from "../findings/headline/headline";
import { queryExtent } from "../queries/core/extent";
import { type Selection, selectArrived } from "../queries/core/selection";
import { querySummary, type Summary } from "../queries/core/summary";
import { fitStepToResolution, queryTimeResolution } from "../queries/core/time-resolution";
import { chooseStep } from "../queries/core/window";
import { findSuspects, type Suspect } from "../queries/coverage/suspects";
import { type LayerRow, type Layers, queryLayers } from "../queries/layers/layers";
import { type Background, queryBackgroundForView } from "../queries/overview/background";
import { type Overview, queryOverview } from "../queries/overview/overview";
import type { ResubmitEstimate } from "../queries/resubmits/answers";
import { estimateResubmits } from "../queries/resubmits/estimate";

const MOST_LAYERS = 1000;

export interface Report extends Diagnosis {
  selection: Selection;
  summary: Summary;
  resubmits: ResubmitEstimate;
  layers: LayerRow[];
  /** The sum of the layers that are too many to list. */
  otherLayers: Layers["other"];
  /** Null if no operation started. */
  overview:
    | (Pick<Overview, "window" | "timeline" | "changes" | "refusals"> & { headline: Headline; alerted: Incident[] })
    | null;
  background: Background | null;
  suspects: Suspect[];
  unit: string | undefined;
}

async function queryWindowOverview(
  { store, config }: AppContext,
  selection: Selection,
  examination: Examination,
  now: number,
): Promise<Report["overview"]> {
  const data = await queryExtent(store, selection);
  if (!data) return null;
  const [from, to] = [
    Math.max(selection.from ?? 0, data.from),
    Math.min(selection.to ?? Infinity, Math.max(data.to, data.from + 1000)),
  ];
  const resolutionMs = await queryTimeResolution(store, selection);
  const window = {
    from,
    to,
    resolutionMs,
    stepMs: fitStepToResolution(resolutionMs, chooseStep(to - from)),
    now,
    rolling: false,
    data,
  };
  const overview = await queryOverview(store, config, { window, selection: { ...selection, from, to } }, "name");
  const { timeline, changes, refusals } = overview;
  const alerted = [
    ...(await INCIDENTS.list(store.records, { from })),
    ...((await ALERT_STATE.get(store.records, "state"))?.open ?? []),
  ];
  return {
    window,
    headline: writeHeadline(overview, examination),
    timeline,
    changes,
    refusals,
    alerted: alerted.filter(({ startedAt }) => startedAt < (selection.to ?? to + 600_000)),
  };
}

/** Gathers all the data of a report. */
export async function queryReport(app: AppContext, selection: Selection, now: number): Promise<Report> {
  const listed = await queryLayers(app.store, selection, MOST_LAYERS);
  const examination = await examineWindow(app, selection, now);
  return {
    selection,
    summary: await querySummary(app.store, selection),
    resubmits: await estimateResubmits(app, selectArrived(selection), now),
    layers: listed.layers,
    otherLayers: listed.other,
    ...examination.diagnosis,
    overview: await queryWindowOverview(app, selection, examination, now),
    background: await queryBackgroundForView(app.store, selection),
    suspects: await findSuspects(app, selectArrived(selection)),
    unit: app.config.cost.unit,
  };
}
