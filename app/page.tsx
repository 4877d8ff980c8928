import { headers } from "next/headers";
import { Connect } from "@/components/overview/connect";
import { OverviewPage } from "@/components/overview/overview";
import { health } from "@/lib/queries/health";
import { LIVE_VIEWS } from "@/lib/requests/views";
import type { Addresses } from "@/lib/runtime";
import { pageOf } from "./page-of";

/** A server that listens on every address is reached by the name that the browser used. */
const reachedAs = (addresses: Addresses, host: string | null): Addresses =>
  Object.fromEntries(
    Object.entries(addresses).map(([name, url]) => [
      name,
      url.replace(/(?<=\/\/)(?:0\.0\.0\.0|\[::\])/, () => host?.replace(/:\d+$/, "") ?? "localhost"),
    ]),
  ) as Record<keyof Addresses, string>;

export default pageOf(async ({ addresses, view, parameters, now, ...desk }) =>
  view.window.data ? (
    <OverviewPage initial={await LIVE_VIEWS.overview(desk, view, parameters)} unit={desk.config.cost.unit} />
  ) : (
    <Connect addresses={reachedAs(addresses, (await headers()).get("host"))} health={await health(desk.store, now)} />
  ),
);
