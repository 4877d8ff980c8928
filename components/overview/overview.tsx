"use client";

import { type ReactNode, useMemo } from "react";
import type { Overview } from "@/lib/queries/overview";
import { ChartGroup } from "../charts/group";
import { pricingOf } from "../cost";
import { useLive } from "../view/live";
import { NothingHere } from "../view/nothing-here";
import { Toolbar } from "../view/toolbar";
import { Caveats } from "./caveats";
import { OverviewCharts } from "./charts";
import { Fault } from "./fault";
import { HeadlineView } from "./headline";
import { Measures } from "./measures";
import { SamplingNotice, SourcesLink } from "./sources";
import { SplitTable } from "./split";

export function OverviewPage({ initial, unit }: { initial: Overview; unit: string | undefined }): ReactNode {
  const { data, stale } = useLive("overview", initial);
  const { window, summary, timeline, changes } = data;
  const priced = Boolean(summary.cost.pricedShare);
  const pricing = useMemo(() => pricingOf(priced, unit), [priced, unit]);
  const empty = summary.demand === 0 && !timeline.values.attempts?.some(Boolean);

  return (
    <>
      <Toolbar window={window} stale={stale} />
      {!empty && (
        <HeadlineView headline={data.headline} window={window}>
          <SourcesLink {...data} />
        </HeadlineView>
      )}
      <Fault health={data.health} />
      <Caveats {...data} />
      <SamplingNotice {...data} />
      {empty ? (
        <NothingHere window={window} level="h1" />
      ) : (
        <>
          <Measures overview={data} pricing={pricing} />
          <ChartGroup window={window} timeline={timeline} changes={changes}>
            <OverviewCharts pricing={pricing}>
              <SplitTable split={data.split} window={window} />
            </OverviewCharts>
          </ChartGroup>
        </>
      )}
    </>
  );
}
