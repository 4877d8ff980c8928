import { LayersPage } from "@/components/layers/layers";
import { LIVE_VIEWS } from "@/lib/requests/views";
import { pageOf } from "../page-of";

export const metadata = { title: "Layers" };

export default pageOf(async ({ view, ...desk }) => (
  <LayersPage initial={await LIVE_VIEWS.layers(desk, view)} unit={desk.config.cost.unit} />
));
