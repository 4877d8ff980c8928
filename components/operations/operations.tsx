"use client";

import { Download, RotateCw } from "lucide-react";
import { useRouter, useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { formatCount, plural } from "@/lib/format";
import type { Summary } from "@/lib/queries/core/summary";
import type { Window } from "@/lib/queries/core/window";
import type { OperationList } from "@/lib/queries/operations/list";
import type { Background } from "@/lib/queries/overview/background";
import type { Sort } from "@/lib/store/partition";
import { choosePricing } from "../cost";
import { EmptyState } from "../empty-state";
import { EmptyWindow } from "../view/empty-window";
import { buildHref, FILTERS } from "../view/href";
import { ViewLink } from "../view/link";
import { useSettings } from "../view/settings";
import { Toolbar } from "../view/toolbar";
import { LIST_FILTERS, ListFilters } from "./filters";
import { Pager } from "./pager";
import { OperationTable } from "./table";

interface OperationsPageProps {
  window: Window;
  totals: Summary;
  /** Is set if the list is of background work. These totals then take the place of `totals`. */
  background: Background | undefined;
  list: OperationList;
  unit: string | undefined;
}

function Results({ window, totals, background, list: { operations, next }, unit }: OperationsPageProps): ReactNode {
  const { settings, navigate } = useSettings();
  if (operations.length > 0) {
    const pricing = choosePricing(Boolean(totals.cost.pricedShare), unit);
    return (
      <OperationTable
        operations={operations}
        pricing={pricing}
        sort={(settings.sort ?? "started") as Sort}
        onSort={(sort) => navigate({ sort })}
      />
    );
  }
  if (next)
    return (
      <EmptyState title="No match so far">
        This filter has to read operations one by one, and there are more to read.
      </EmptyState>
    );
  if (background)
    return (
      <EmptyState title="No run of background work matches">
        <ViewLink to="/operations" settings={{ background: "all", name: null }} className="link">
          Show all background work
        </ViewLink>
        , or widen the window.
      </EmptyState>
    );
  if (totals.demand === 0) return <EmptyWindow window={window} />;
  return (
    <EmptyState title="None of them matches">
      <ViewLink to="/operations" className="link">
        Show them all
      </ViewLink>
      , or widen the window.
    </EmptyState>
  );
}

export function OperationsPage(props: OperationsPageProps): ReactNode {
  const { window, totals, background, list } = props;
  const router = useRouter();
  const current = useSearchParams();
  const isFiltered = LIST_FILTERS.some(
    (filter) => !["when", "background", "service"].includes(filter) && current.has(filter),
  );
  return (
    <>
      <Toolbar window={window} />
      <div className="flex flex-wrap items-center gap-1.5">
        <h1 className="mr-auto font-medium">
          {background ? `${plural(background.runs, "run")} of background work` : plural(totals.demand, "operation")}{" "}
          started in this window
          {!background && totals.sampled > 0 && (
            <span className="text-watch">
              , sampled from {totals.estimates ? `about ${formatCount(totals.estimates.demand)}` : "more"}
            </span>
          )}
          {isFiltered && <span className="text-muted">, filtered below</span>}
        </h1>
        <button type="button" className="control" onClick={() => router.refresh()}>
          <RotateCw aria-hidden className="size-3.5" />
          Refresh
        </button>
        {["csv", "json"].map((format) => (
          <a
            key={format}
            download
            className="control"
            href={buildHref("/api/export", { from: window.from, to: window.to, format }, current, [
              ...FILTERS,
              ...LIST_FILTERS,
              "sort",
            ])}
          >
            <Download aria-hidden className="size-3.5" />
            {format.toUpperCase()}
          </a>
        ))}
      </div>
      <ListFilters
        window={window}
        counts={
          background ? { useful: background.runs - background.failures, failed: background.failures } : totals.outcomes
        }
      />
      <Results {...props} />
      <Pager next={list.next} label={list.operations.length ? undefined : "Look further"} />
    </>
  );
}
