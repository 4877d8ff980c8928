import { redirect } from "next/navigation";
import { LayerPage } from "@/components/layers/layer";
import { LIVE_VIEWS } from "@/lib/requests/views";
import { definePage } from "../../define-page";

export const metadata = { title: "Layer" };

export default definePage(async ({ view, layer, parameters, ...app }) => {
  if (!layer) redirect(`/layers?${parameters}`);
  return <LayerPage layer={layer} initial={await LIVE_VIEWS.layer(app, view)} unit={app.config.cost.unit} />;
});
