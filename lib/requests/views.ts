import { STATE } from "../alerts/state";
import type { Desk } from "../dead-letters/desk";
import { type Diagnosis, diagnosisOf } from "../findings/findings";

import { layerDetail } from "../queries/layer-detail";
import { type Layers, layers } from "../queries/layers";
import { type Overview, overview } from "../queries/overview";
import { PARAMETERS, parse } from "../queries/question";
import type { View, Window } from "../queries/window";

const LAYERS_ON_PAGE = 200;

export interface OverviewView extends Overview, Diagnosis {
  /** How many are open. */
  incidents: number;
}

export interface LayersView extends Layers {
  window: Window;
}

/** The data of each page that updates by itself. The page's first render and its stream both come from here. */
export const LIVE_VIEWS = {
  overview: async (desk: Desk, view: View, parameters: URLSearchParams): Promise<OverviewView> => ({
    ...(await overview(desk.store, desk.config, view, parse(PARAMETERS.overview, parameters).split)),
    ...(await diagnosisOf(desk, view.selection, view.window.now)),
    incidents: (await STATE.get(desk.store.records, "state"))?.open.length ?? 0,
  }),
  layers: async ({ store }: Desk, { window, selection }: View): Promise<LayersView> => ({
    window,
    ...(await layers(store, selection, LAYERS_ON_PAGE)),
  }),
  layer: ({ store }: Desk, view: View) => layerDetail(store, view),
};

export type LiveView = keyof typeof LIVE_VIEWS;
