import { Connect } from "@/components/overview/connect";
import { OverviewPage } from "@/components/overview/overview";
import { health } from "@/lib/queries/health";
import { LIVE_VIEWS } from "@/lib/requests/views";
import { pageOf } from "./page-of";

export default pageOf(async ({ addresses, view, parameters, now, ...desk }) =>
  view.window.data ? (
    <OverviewPage initial={await LIVE_VIEWS.overview(desk, view, parameters)} unit={desk.config.cost.unit} />
  ) : (
    <Connect addresses={addresses} health={await health(desk.store, now)} />
  ),
);
