"use client";

import type { ReactNode } from "react";
import { formatCount, formatLayer, formatShare, formatTimes, makeAddressReader, plural, UNKNOWN } from "@/lib/format";
import { amplification, clientErrorShare } from "@/lib/queries/core/figures";
import { EXPORT_DELAY_MS } from "@/lib/queries/core/horizons";
import type { Window } from "@/lib/queries/core/window";
import type { Split } from "@/lib/queries/overview/split";
import { ATTEMPTS, INK } from "../charts/series";
import { dropUnsettled, Sparkline } from "../charts/sparkline";
import { HorizontalScroll } from "../horizontal-scroll";
import { LayerAddress } from "../layers/address";
import { OUTCOME_STYLES } from "../outcome";
import { FILTERS, type LinkSettings } from "../view/href";
import { DrillDownLink, ViewLink } from "../view/link";
import { useSettings } from "../view/settings";

const LINES = [
  ["extraAttempts", ATTEMPTS],
  ["useful", OUTCOME_STYLES.useful.color],
  ["demand", INK, "3 4"],
] as const;

function Figures({
  portion,
  window,
  filter,
  hasClientErrors,
}: {
  portion: NonNullable<Split["other"]> | Split["rows"][number];
  window: Window;
  filter?: LinkSettings;
  hasClientErrors: boolean;
}): ReactNode {
  const { demand, usefulShare = null, attempts, clientErrors = 0 } = portion;
  const cells: [string, string, LinkSettings][] = [
    ["demand", demand === undefined ? UNKNOWN : formatCount(demand), {}],
    ["attempts", formatCount(attempts), { sort: "attempts" }],
    ["amplification", formatTimes(amplification(portion)), { with: "retry", sort: "attempts" }],
    ["useful", formatShare(usefulShare), { outcome: "useful" }],
  ];
  if (hasClientErrors)
    cells.push(["4xx", formatShare(clientErrorShare({ clientErrors, demand: demand ?? 0 })), { with: "clientError" }]);
  return cells.map(([name, text, behind]) => (
    <td key={name}>
      {filter ? (
        <DrillDownLink window={window} settings={{ ...filter, ...behind }}>
          {text}
        </DrillDownLink>
      ) : (
        text
      )}
    </td>
  ));
}

export function SplitTable({ split: { by, rows, other }, window }: { split: Split; window: Window }): ReactNode {
  const { navigate } = useSettings();
  const readAddress = makeAddressReader(rows.flatMap(({ layer }) => layer ?? []));
  const hasClientErrors = [...rows, other].some((row) => row?.clientErrors);
  return (
    <div>
      <h2>
        <label className="flex items-center gap-2">
          Split by
          <select
            className="field h-7 font-normal"
            value={by}
            onChange={({ target }) => navigate({ split: target.value })}
          >
            {FILTERS.map((filter) => (
              <option key={filter}>{filter}</option>
            ))}
          </select>
        </label>
      </h2>
      <HorizontalScroll label={`Split by ${by}`}>
        <table className="ledger">
          <thead>
            <tr>
              <th className="capitalize">{by}</th>
              <th className="text w-1/3 max-sm:hidden">Demand, useful and extra attempts</th>
              <th>Demand</th>
              <th>Attempts</th>
              <th>Amplification</th>
              <th>Useful</th>
              {hasClientErrors && <th>4xx answers</th>}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => {
              const { value, layer, timeline } = row;
              const present = LINES.filter(
                ([name]) => name !== "extraAttempts" || timeline.values[name]?.some(Boolean),
              );
              const lines = present.map(([name, color, dash]) => ({
                color,
                dash,
                values: dropUnsettled(timeline.values[name], timeline.t, window.stepMs, window.now - EXPORT_DELAY_MS),
              }));
              return (
                <tr key={JSON.stringify(value)}>
                  <td className="max-w-64 truncate">
                    {value === null ? (
                      <span className="text-muted">no {by}</span>
                    ) : (
                      <ViewLink
                        to="/"
                        settings={{ [by]: value, split: by }}
                        className="link"
                        title={`Show only ${value}`}
                      >
                        {layer ? formatLayer(layer) : value}
                      </ViewLink>
                    )}
                    {layer && <LayerAddress address={readAddress(layer)} />}
                  </td>
                  <td className="max-sm:hidden">
                    <Sparkline className="h-6 w-full" lines={lines} />
                  </td>
                  <Figures
                    hasClientErrors={hasClientErrors}
                    portion={row}
                    window={window}
                    filter={value === null ? undefined : { [by]: value }}
                  />
                </tr>
              );
            })}
            {other && (
              <tr className="text-muted">
                <td>other ({plural(other.values, "value")})</td>
                <td className="max-sm:hidden" />
                <Figures hasClientErrors={hasClientErrors} portion={other} window={window} />
              </tr>
            )}
          </tbody>
        </table>
      </HorizontalScroll>
    </div>
  );
}
