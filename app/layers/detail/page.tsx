import { redirect } from "next/navigation";
import { LayerPage } from "@/components/layers/layer";
import { LIVE_VIEWS } from "@/lib/queries/views";
import { pageOf } from "../../page-of";

export const metadata = { title: "Layer" };

export default pageOf(async ({ store, config, view, parameters }) => {
  if (!view.selection.layer) redirect(`/layers?${parameters}`);
  return (
    <LayerPage layer={view.selection.layer} initial={await LIVE_VIEWS.layer(store, view)} unit={config.cost.unit} />
  );
});
