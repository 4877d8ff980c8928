import { redirect } from "next/navigation";
import { LayerPage } from "@/components/layers/layer";
import { LIVE_VIEWS } from "@/lib/requests/views";
import { pageOf } from "../../page-of";

export const metadata = { title: "Layer" };

export default pageOf(async ({ view, parameters, ...desk }) => {
  if (!view.selection.layer) redirect(`/layers?${parameters}`);
  return (
    <LayerPage layer={view.selection.layer} initial={await LIVE_VIEWS.layer(desk, view)} unit={desk.config.cost.unit} />
  );
});
