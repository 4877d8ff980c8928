import { Connect } from "@/components/overview/connect";
import { OverviewPage } from "@/components/overview/overview";
import { health } from "@/lib/queries/health";
import { LIVE_VIEWS } from "@/lib/queries/views";
import { pageOf } from "./page-of";

export default pageOf(async ({ store, config, addresses, view, parameters, now }) =>
  view.window.data ? (
    <OverviewPage initial={await LIVE_VIEWS.overview(store, view, parameters, config)} unit={config.cost.unit} />
  ) : (
    <Connect addresses={addresses} health={await health(store, now)} />
  ),
);
