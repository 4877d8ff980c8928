"use client";

import { type ReactNode, useMemo } from "react";
import { plural } from "@/lib/format";
import type { OverviewView } from "@/lib/requests/views";
import { BackgroundWork } from "../background/background";
import { ChartGroup } from "../charts/group";
import { choosePricing } from "../cost";
import { Findings } from "../findings/findings";
import { Forecasts } from "../findings/forecasts";
import { ResubmitsLine } from "../resubmits/line";
import { PinButton } from "../storage/storage";
import { EmptyWindow } from "../view/empty-window";
import { DrillDownLink, ViewLink } from "../view/link";
import { useLive } from "../view/live";
import { Toolbar } from "../view/toolbar";
import { Caveats } from "./caveats";
import { OverviewCharts } from "./charts";
import { Fault } from "./fault";
import { HeadlineView } from "./headline";
import { HeldRemovalNotice } from "./held-removal";
import { Measures } from "./measures";
import { Postmortem } from "./postmortem";
import { SamplingNotice, SourcesLink } from "./sources";
import { SplitTable } from "./split";

export function OverviewPage({ initial, unit }: { initial: OverviewView; unit: string | undefined }): ReactNode {
  const { data, stale } = useLive("overview", initial);
  const { window, summary, timeline, changes } = data;
  const priced = Boolean(summary.cost.pricedShare);
  const pricing = useMemo(() => choosePricing(priced, unit), [priced, unit]);
  const strained = data.forecasts.some(({ outlook }) => outlook !== "keeping up");
  const empty = summary.demand === 0 && !timeline.values.attempts?.some(Boolean);

  return (
    <>
      <Toolbar window={window} stale={stale}>
        {!empty && (
          <div className="ml-auto flex gap-1.5 sm:order-last">
            <PinButton window={window} />
            <Postmortem window={window} />
          </div>
        )}
      </Toolbar>
      {!empty && (
        <HeadlineView headline={data.headline} window={window}>
          {data.openIncidents > 0 && (
            <ViewLink to="/alerts" className="link">
              {plural(data.openIncidents, "open incident")}
            </ViewLink>
          )}
          {summary.outcomes.pending > 0 && (
            <DrillDownLink window={window} settings={{ outcome: "pending", sort: "oldest" }} className="link">
              Queued operations
            </DrillDownLink>
          )}
          {summary.hangUps > 0 && (
            <DrillDownLink window={window} settings={{ with: "hangUp" }} className="link">
              {plural(summary.hangUps, "caller")} hung up before the answer
            </DrillDownLink>
          )}
          {summary.unconfirmed > 0 && (
            <DrillDownLink window={window} settings={{ with: "unconfirmed" }} className="link">
              {plural(summary.unconfirmed, "slow answer")} may have come after the caller left
            </DrillDownLink>
          )}
          <SourcesLink {...data} />
        </HeadlineView>
      )}
      <Fault health={data.health} />
      <HeldRemovalNotice held={data.health.heldRemoval} />
      <Caveats {...data} />
      <SamplingNotice {...data} />
      {empty ? (
        <EmptyWindow window={window} level="h1" />
      ) : (
        <>
          <Findings {...data} />
          <Measures overview={data} pricing={pricing} />
          {summary.inferred > 0 && <ResubmitsLine window={window} summary={summary} />}
          {strained && <Forecasts forecasts={data.forecasts} />}
          <ChartGroup window={window} timeline={timeline} changes={changes}>
            <OverviewCharts pricing={pricing}>
              <SplitTable split={data.split} window={window} />
            </OverviewCharts>
          </ChartGroup>
          {!strained && <Forecasts forecasts={data.forecasts} />}
        </>
      )}
      <BackgroundWork background={data.background} window={window} />
    </>
  );
}
