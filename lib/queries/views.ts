import type { Config } from "../config/schema";
import type { Store } from "../store/store";
import { layerDetail } from "./layer-detail";
import { type Layers, layers } from "./layers";
import { overview } from "./overview";
import { PARAMETERS, parse } from "./question";
import type { View, Window } from "./window";

export interface LayersView extends Layers {
  window: Window;
}

/** The data of each page that updates by itself. The page's first render and its stream both come from here. */
export const LIVE_VIEWS = {
  overview: (store: Store, view: View, parameters: URLSearchParams, config: Config) =>
    overview(store, config, view, parse(PARAMETERS.overview, parameters).split),
  layers: async (store: Store, { window, selection }: View): Promise<LayersView> => ({
    window,
    ...(await layers(store, selection)),
  }),
  layer: (store: Store, view: View) => layerDetail(store, view),
};

export type LiveView = keyof typeof LIVE_VIEWS;
