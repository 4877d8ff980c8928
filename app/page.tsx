import { headers } from "next/headers";
import { Connect } from "@/components/overview/connect";
import { OverviewPage } from "@/components/overview/overview";
import { queryHealth } from "@/lib/queries/core/health";
import { LIVE_VIEWS } from "@/lib/requests/views";
import type { Addresses } from "@/lib/runtime";
import { definePage } from "./define-page";

/** Replaces a wildcard address (0.0.0.0 or [::]) with the host name that the browser used, which a sender can reach. */
const toReachableAddresses = (addresses: Addresses, host: string | null): Addresses =>
  Object.fromEntries(
    Object.entries(addresses).map(([name, url]) => [
      name,
      url.replace(/(?<=\/\/)(?:0\.0\.0\.0|\[::\])/, () => host?.replace(/:\d+$/, "") ?? "localhost"),
    ]),
  ) as Record<keyof Addresses, string>;

export default definePage(async ({ addresses, view, parameters, now, ...app }) =>
  view.window.data || view.window.hasOnlyBackground ? (
    <OverviewPage initial={await LIVE_VIEWS.overview(app, view, parameters)} unit={app.config.cost.unit} />
  ) : (
    <Connect
      addresses={toReachableAddresses(addresses, (await headers()).get("host"))}
      health={await queryHealth(app.store, now)}
    />
  ),
);
