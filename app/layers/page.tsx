import { LayersPage } from "@/components/layers/layers";
import { LIVE_VIEWS } from "@/lib/queries/views";
import { pageOf } from "../page-of";

export const metadata = { title: "Layers" };

export default pageOf(async ({ store, config, view }) => (
  <LayersPage initial={await LIVE_VIEWS.layers(store, view)} unit={config.cost.unit} />
));
