import { ALERT_STATE } from "../alerts/state";
import type { AppContext } from "../dead-letters/context";
import { type Diagnosis, examineWindow } from "../findings/findings";
import type { Headline } from "../findings/headline/evidence";
import { writeHeadline } from "../findings/headline/headline";
import { PARAMETERS, parseParameters } from "../queries/core/parameters";
import type { View, Window } from "../queries/core/window";
import { queryLayerDetail } from "../queries/layers/detail";
import { type Layers, queryLayers } from "../queries/layers/layers";
import { type Background, queryBackgroundForView } from "../queries/overview/background";
import { type Overview, queryOverview } from "../queries/overview/overview";

const LAYERS_ON_PAGE = 200;

export interface OverviewView extends Overview, Diagnosis {
  headline: Headline;
  /** The number of incidents whose alerts are firing. */
  openIncidents: number;
  background: Background | null;
}

export interface LayersView extends Layers {
  window: Window;
}

async function queryOverviewView(app: AppContext, view: View, parameters: URLSearchParams): Promise<OverviewView> {
  const overview = await queryOverview(
    app.store,
    app.config,
    view,
    parseParameters(PARAMETERS.overview, parameters).split,
  );
  const examination = await examineWindow(app, view.selection, view.window.now);
  return {
    ...overview,
    ...examination.diagnosis,
    headline: writeHeadline(overview, examination),
    openIncidents: (await ALERT_STATE.get(app.store.records, "state"))?.open.length ?? 0,
    background: await queryBackgroundForView(app.store, view.selection),
  };
}

/** The data of each page that updates by itself. The page's first render and its stream both come from here. */
export const LIVE_VIEWS = {
  overview: queryOverviewView,
  layers: async ({ store }: AppContext, { window, selection }: View): Promise<LayersView> => ({
    window,
    ...(await queryLayers(store, selection, LAYERS_ON_PAGE)),
  }),
  layer: ({ store }: AppContext, view: View) => queryLayerDetail(store, view),
};

export type LiveView = keyof typeof LIVE_VIEWS;
