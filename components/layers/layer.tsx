"use client";

import type { ReactNode } from "react";
import { sum } from "@/lib/collections";
import {
  formatCount,
  formatDuration,
  formatLayer,
  formatShare,
  formatTimes,
  type NamedLayer,
  plural,
} from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import { LAST_TRY } from "@/lib/ledger/measures/aggregates";
import { ratio } from "@/lib/queries/core/counts";
import { explainEstimates } from "@/lib/queries/core/estimates";
import { countInheritedRetries, countRefused, wastedShare } from "@/lib/queries/core/figures";
import type { LayerDetail } from "@/lib/queries/layers/detail";
import type { LayerRow } from "@/lib/queries/layers/layers";
import { Bar } from "../bar";
import { NEEDED_AND_EXTRA } from "../charts/attempts";
import { Chart } from "../charts/chart";
import { ChartGroup } from "../charts/group";
import { choosePricing } from "../cost";
import { FactList } from "../fact-list";
import { HorizontalScroll } from "../horizontal-scroll";
import { OUTCOME_STYLES } from "../outcome";
import { ATTEMPTS_BY_OUTCOME } from "../overview/charts";
import { EmptyWindow } from "../view/empty-window";
import type { LinkSettings } from "../view/href";
import { DrillDownLink } from "../view/link";
import { useLive } from "../view/live";
import { Toolbar } from "../view/toolbar";
import { LATENCY_CHART, PLACES, PLACES_CHART, REPORTED_CHARTS } from "./layer-charts";

function writeConclusion(row: LayerRow, { tries }: LayerDetail): string {
  const inherited = countInheritedRetries(row);
  if (row.retries === 0)
    return inherited
      ? `It makes no retries of its own, but inherits ${formatCount(inherited)} from the layers above it.`
      : "It makes no retries, and inherits none.";
  const helped = sum(tries.filter(({ number }) => number > 1).map(({ succeeded }) => succeeded));
  const also = inherited ? ` It inherits ${formatCount(inherited)} more from the layers above it.` : "";
  return `It adds ${plural(row.retries, "retry", "retries")}, of which ${formatShare(helped / row.retries)} succeeded.${also}`;
}

function Table({ title, headers, children }: { title: string; headers: string[]; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0">
      <h2>{title}</h2>
      <HorizontalScroll label={title}>
        <table className="ledger">
          <thead>
            <tr>
              {headers.map((header) => (
                <th key={header}>{header}</th>
              ))}
            </tr>
          </thead>
          <tbody>{children}</tbody>
        </table>
      </HorizontalScroll>
    </div>
  );
}

function Share({ share, color }: { share: number | null; color: string }): ReactNode {
  return (
    <span className="inline-flex items-center gap-2">
      <Bar share={share ?? 0} color={color} className="w-12" />
      <span className="w-11">{formatShare(share)}</span>
    </span>
  );
}

function Tables({ row, detail: { window, tries, placesMs } }: { row: LayerRow; detail: LayerDetail }): ReactNode {
  const total = sum(Object.values(placesMs));
  return (
    <>
      <Table title="Does trying again help?" headers={["Try", "Attempts", "Succeeded", "Backoff p50", "p99"]}>
        {tries.map(({ number, attempts, succeeded, backoffMs }) => (
          <tr key={number}>
            <td>
              {number}
              {number === LAST_TRY && "+"}
            </td>
            <td>
              <DrillDownLink
                window={window}
                settings={{ with: number > 1 ? "retry" : null, minAttempts: number > 1 ? number : null }}
              >
                {formatCount(attempts)}
              </DrillDownLink>
            </td>
            <td>
              <Share share={succeeded / attempts} color={OUTCOME_STYLES.succeeded.color} />
            </td>
            <td>{formatDuration(backoffMs.p50)}</td>
            <td>{formatDuration(backoffMs.p99)}</td>
          </tr>
        ))}
      </Table>
      <Table title="Where an attempt's time goes" headers={["Place", "Mean", "Share"]}>
        {PLACES.map(({ name, label, about, color }) => (
          <tr key={name}>
            <td title={about}>{label}</td>
            <td>
              <DrillDownLink window={window} settings={{ sort: "work" }}>
                {formatDuration(placesMs[name] / row.attempts)}
              </DrillDownLink>
            </td>
            <td>
              <Share share={ratio(placesMs[name], total)} color={color} />
            </td>
          </tr>
        ))}
      </Table>
      <Table title="Errors" headers={["Error", "Attempts", "Share"]}>
        {row.errors.map(({ name, count }) => (
          <tr key={name}>
            <td className="max-w-52 truncate" title={name}>
              {name}
            </td>
            <td>
              <DrillDownLink window={window} settings={{ error: name }}>
                {formatCount(count)}
              </DrillDownLink>
            </td>
            <td>
              <Share share={count / row.attempts} color="var(--neutral)" />
            </td>
          </tr>
        ))}
        {row.otherErrors && (
          <tr className="text-muted">
            <td>other ({plural(row.otherErrors.errors, "error")})</td>
            <td>{formatCount(row.otherErrors.count)}</td>
            <td>
              <Share share={row.otherErrors.count / row.attempts} color="var(--neutral)" />
            </td>
          </tr>
        )}
        {row.errors.length === 0 && (
          <tr>
            <td colSpan={3} className="text-muted">
              None.
            </td>
          </tr>
        )}
      </Table>
    </>
  );
}

interface LayerPageProps {
  layer: NamedLayer;
  initial: LayerDetail;
  unit: string | undefined;
}

export function LayerPage({ layer, initial, unit }: LayerPageProps): ReactNode {
  const { data, stale } = useLive("layer", initial);
  const { window, timeline, layer: row } = data;
  const figure = (text: string, settings: LinkSettings): ReactNode => (
    <DrillDownLink window={window} settings={settings}>
      {text}
    </DrillDownLink>
  );
  const isReported = ({ series }: (typeof REPORTED_CHARTS)[number]): boolean =>
    series.some(({ key }) => timeline.values[key]?.some(Boolean));
  const unreported = REPORTED_CHARTS.filter((chart) => !isReported(chart));
  const names = ({ names: some, more }: LayerDetail["breakers"]): string | false =>
    some.length > 0 && `${some.join(", ")}${more > 0 ? ` and ${formatCount(more)} more` : ""}`;

  return (
    <>
      <Toolbar window={window} stale={stale} />
      <div>
        <h1 className="break-words">{formatLayer(row ?? layer)}</h1>
        {row && <p className="mt-1 text-base">{writeConclusion(row, data)}</p>}
        {row?.estimatedFrom && (
          <p className="mt-1 text-watch">{explainEstimates({ ...row, demand: row.operations })}</p>
        )}
        {(row ?? layer).callee !== layer.to && (
          <p className="mt-1 text-muted text-xs [overflow-wrap:anywhere]">
            {layer.from === layer.to && "These calls do not name their callee. "}
            In rules and filters, write <code className="select-all">{toLayerParameter(layer)}</code>
          </p>
        )}
      </div>
      {!row ? (
        <EmptyWindow window={window} />
      ) : (
        <>
          <FactList
            facts={{
              "Served by":
                row.service !== null && row.callees.length > 1 && row.callees.map(({ name }) => name).join(", "),
              Operations: figure(formatCount(row.operations), {}),
              Attempts: figure(formatCount(row.attempts), { sort: "attempts" }),
              "Per step": figure(formatTimes(row.amplification), { sort: "attempts" }),
              Refused: figure(formatCount(countRefused(row)), { with: "refusal" }),
              "4xx answers":
                row.clientErrorCodes.length > 0 &&
                figure(row.clientErrorCodes.map(({ name, count }) => `${formatCount(count)} with ${name}`).join(", "), {
                  with: "clientError",
                }),
              Timeouts: figure(formatCount(row.timeouts), { with: "timeout" }),
              "Work wasted": figure(formatShare(wastedShare(row)), { with: "waste", sort: "waste" }),
              "Past deadline": figure(formatDuration(row.afterDeadlineMs), { with: "workAfterDeadline" }),
              "Duplicate effects": figure(formatCount(row.duplicateEffects), { with: "duplicateEffects" }),
              Cost:
                Boolean(row.pricedShare) &&
                figure(
                  choosePricing(true, unit).format(row.cost) +
                    (row.pricedShare === 1 ? "" : ` (${formatShare(row.pricedShare)} priced)`),
                  { sort: "cost" },
                ),
              Fallbacks: data.fallbacks > 0 && figure(formatCount(data.fallbacks), { with: "degraded" }),
              Breaker: names(data.breakers),
              Bulkhead: names(data.bulkheads),
            }}
          />
          <ChartGroup window={window} timeline={timeline}>
            <div className="grid grid-cols-1 gap-x-8 gap-y-6 md:grid-cols-2 xl:grid-cols-3">
              <Chart {...NEEDED_AND_EXTRA} className="col-span-full" />
              {[ATTEMPTS_BY_OUTCOME, PLACES_CHART, LATENCY_CHART].map((chart) => (
                <Chart key={chart.title} {...chart} />
              ))}
              <Tables row={row} detail={data} />
              {REPORTED_CHARTS.filter(isReported).map(({ attribute, ...chart }) => (
                <Chart key={attribute} {...chart} />
              ))}
            </div>
          </ChartGroup>
          {unreported.length > 0 && (
            <p className="text-muted text-xs">
              Not reported by this layer:{" "}
              {unreported.map(({ title, attribute }) => `${title.toLowerCase()} (${attribute})`).join(", ")}.
            </p>
          )}
        </>
      )}
    </>
  );
}
