import { LayersPage } from "@/components/layers/layers";
import { LIVE_VIEWS } from "@/lib/requests/views";
import { definePage } from "../define-page";

export const metadata = { title: "Layers" };

export default definePage(async ({ view, ...app }) => (
  <LayersPage initial={await LIVE_VIEWS.layers(app, view)} unit={app.config.cost.unit} />
));
