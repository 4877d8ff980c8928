"use client";

import type { ReactNode } from "react";
import type { AlertOverview } from "@/lib/alerts/overview";
import { plural } from "@/lib/format";
import { ViewLink } from "../view/link";
import { useRefresh } from "../view/refresh";
import { WarningBanner } from "../warning-banner";
import { IncidentRow } from "./incident";
import { ChannelTable, RuleTable } from "./settings";
import { SilenceButton, SilenceList } from "./silences";

const HISTORY_PAGE_SIZE = 50;

export function AlertsPage({ overview, now }: { overview: AlertOverview; now: number }): ReactNode {
  const { alerts, open, history, channels } = overview;
  const holding = alerts.filter(({ firedAt }) => firedAt === null);
  const failing = channels.filter(({ last }) => last?.failure);
  useRefresh(true, 3000);
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-2">
        <h1 className="font-medium">
          {open.length > 0 ? `${plural(open.length, "incident is", "incidents are")} open.` : "Nothing is firing."}
          {holding.length > 0 &&
            ` ${plural(holding.length, "alert is", "alerts are")} in ${holding.length === 1 ? "its" : "their"} hold time.`}
        </h1>
        <SilenceButton rule={null} />
      </div>
      {channels.length === 0 && (
        <WarningBanner>
          No channel is configured, so alerts show only here. Add one under <code>alerts.channels</code> in the
          configuration.
        </WarningBanner>
      )}
      {failing.map(({ name, last }) => (
        <WarningBanner key={name}>
          The last notice to {name} did not arrive: {last?.failure}.
        </WarningBanner>
      ))}
      {open.length > 0 && (
        <ul aria-label="Open incidents" className="border-b">
          {open.map((incident) => (
            <IncidentRow
              key={incident.id}
              incident={incident}
              alerts={alerts.filter((alert) => alert.incident === incident.id)}
              now={now}
            />
          ))}
        </ul>
      )}
      <SilenceList silences={overview.silences} />
      <RuleTable rules={overview.rules} alerts={alerts} now={now} />
      <ChannelTable channels={channels} />
      <section aria-label="History">
        <h2 className="mb-1.5">History</h2>
        {history.length === 0 && <p className="text-muted">No incident has ended.</p>}
        <ul>
          {history.map((incident) => (
            <IncidentRow key={incident.id} incident={incident} alerts={[]} now={now} />
          ))}
        </ul>
        {history.length === HISTORY_PAGE_SIZE && (
          <ViewLink to="/alerts" settings={{ before: history.at(-1)?.endedAt }} className="link">
            Earlier
          </ViewLink>
        )}
      </section>
    </>
  );
}
