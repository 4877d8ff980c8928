"use client";

import { type ColumnDef, flexRender, getCoreRowModel, getSortedRowModel, useReactTable } from "@tanstack/react-table";
import clsx from "clsx";
import { type ReactNode, useMemo } from "react";
import { formatCount, formatDuration, formatLayer, formatTimes, makeAddressReader, plural } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import { ratio } from "@/lib/queries/core/counts";
import { describeEstimate } from "@/lib/queries/core/estimates";
import { countInheritedRetries, countRefused } from "@/lib/queries/core/figures";
import type { Window } from "@/lib/queries/core/window";
import type { LayerMeasures, LayerRow } from "@/lib/queries/layers/layers";
import type { LayersView } from "@/lib/requests/views";
import type { Pricing } from "../cost";
import { HorizontalScroll } from "../horizontal-scroll";
import { EstimateTag } from "../sampled";
import type { LinkSettings } from "../view/href";
import { DrillDownLink, ViewLink } from "../view/link";
import { useSettings } from "../view/settings";
import { LayerAddress } from "./address";
import { ErrorMix } from "./errors";

/**
 * A fragment is a layer of receiving sides whose callers' spans are still on their way, or were lost. Fragments come
 * and go in the last few seconds of a live window.
 */
export const isFragment = (row: LayerRow, all: LayerRow[]): boolean =>
  row.from === null &&
  row.missingParents === row.operations &&
  all.some(
    (other) =>
      other.from !== null &&
      other.callees.some(({ kind, name }) => kind === "service" && name === row.to) &&
      other.attempts > 4 * row.attempts,
  );

interface Figure {
  id: string;
  header: string;
  of(row: LayerMeasures & Partial<LayerRow>): number | null;
  format(value: number): string;
  behind: LinkSettings;
}

const RETRIED = { with: "retry", sort: "attempts" };

const buildFigures = (pricing: Pricing): Figure[] => [
  { id: "attempts", header: "Attempts", of: (row) => row.attempts, format: formatCount, behind: { sort: "attempts" } },
  {
    id: "perStep",
    header: "Per step",
    of: (row) => row.amplification,
    format: formatTimes,
    behind: { sort: "attempts" },
  },
  {
    id: "perOperation",
    header: "Per operation",
    of: (row) => ratio(row.attempts, row.operations ?? 0),
    format: (value) => value.toFixed(2),
    behind: { sort: "attempts" },
  },
  { id: "added", header: "Retries added", of: (row) => row.retries, format: formatCount, behind: RETRIED },
  {
    id: "inherited",
    header: "Inherited",
    of: countInheritedRetries,
    format: formatCount,
    behind: { sort: "attempts" },
  },
  {
    id: "refused",
    header: "Refused",
    of: countRefused,
    format: formatCount,
    behind: { with: "refusal" },
  },
  { id: "timeouts", header: "Timeouts", of: (row) => row.timeouts, format: formatCount, behind: { with: "timeout" } },
  {
    id: "p50",
    header: "p50",
    of: (row) => row.latencyMs?.p50 ?? null,
    format: formatDuration,
    behind: { sort: "work" },
  },
  {
    id: "p99",
    header: "p99",
    of: (row) => row.latencyMs?.p99 ?? null,
    format: formatDuration,
    behind: { sort: "work" },
  },
  {
    id: "wasted",
    header: "Wasted work",
    of: (row) => row.wastedMs,
    format: formatDuration,
    behind: { with: "waste", sort: "waste" },
  },
  {
    id: "cost",
    header: pricing.priced ? "Cost" : "All work",
    of: (row) => (pricing.priced && !row.pricedShare ? null : pricing.of(row.cost, row.workMs)),
    format: pricing.format,
    behind: { sort: pricing.sort },
  },
];

/** The graph shows the queues behind an exchange or a topic, so the table names them too. */
function describeRouting({ callee, callees }: LayerRow): string | null {
  const queues = callees.flatMap(({ kind, name }) => (kind === "queue" && name !== callee ? name : []));
  return queues.length > 0 ? `to ${queues.join(", ")}` : null;
}

interface TableMeta {
  window: Window;
  readAddress(row: LayerRow): string | null;
}

const readWindow = (meta: unknown): Window => (meta as TableMeta).window;

// The window changes every second, so cells read the window from the table. New cell functions would remount every
// link.
const buildColumns = (figures: Figure[]): ColumnDef<LayerRow>[] => [
  {
    id: "layer",
    header: "Layer",
    accessorFn: formatLayer,
    cell: ({ row: { original }, table }) => (
      <span className="block max-w-80 truncate" title={toLayerParameter(original)}>
        <ViewLink to="/layers/detail" settings={{ layer: toLayerParameter(original) }} className="link">
          {formatLayer(original)}
        </ViewLink>
        <LayerAddress address={(table.options.meta as TableMeta).readAddress(original) ?? describeRouting(original)} />
        <EstimateTag basis={describeEstimate({ ...original, demand: original.operations })} />
        {isFragment(original, table.options.data) && <span className="tag ml-1.5">caller missing</span>}
      </span>
    ),
  },
  ...figures.map(
    ({ id, header, of, format, behind }): ColumnDef<LayerRow> => ({
      id,
      header,
      accessorFn: (row) => of(row) ?? -1,
      cell: ({ row: { original }, table }) => {
        const value = of(original);
        if (!value) return <span className="text-muted">{value ?? "–"}</span>;
        return (
          <DrillDownLink
            window={readWindow(table.options.meta)}
            settings={{ layer: toLayerParameter(original), ...behind }}
          >
            {format(value)}
          </DrillDownLink>
        );
      },
    }),
  ),
  {
    id: "errors",
    header: "Errors",
    accessorFn: ({ errors }) => errors.reduce((total, { count }) => total + count, 0),
    cell: ({ row, table }) => <ErrorMix row={row.original} window={readWindow(table.options.meta)} most={2} />,
  },
];

export function LayerTable({ layers, other, window, pricing }: LayersView & { pricing: Pricing }): ReactNode {
  const { settings, show } = useSettings();
  const figures = useMemo(() => buildFigures(pricing), [pricing]);
  const columns = useMemo(() => buildColumns(figures), [figures]);
  const order = settings.order ?? "-attempts";
  const sorting = useMemo(() => [{ id: order.replace("-", ""), desc: order.startsWith("-") }], [order]);
  const table = useReactTable({
    data: layers,
    columns,
    state: { sorting },
    meta: { window, readAddress: makeAddressReader(layers) } satisfies TableMeta,
    getRowId: toLayerParameter,
    getCoreRowModel: getCoreRowModel(),
    getSortedRowModel: getSortedRowModel(),
    autoResetAll: false,
  });

  return (
    <HorizontalScroll label="Layers">
      <table className="ledger">
        <thead>
          <tr>
            {table.getFlatHeaders().map(({ id, column }) => {
              const sorted = column.getIsSorted();
              const descending = sorted ? sorted === "asc" : id !== "layer";
              return (
                <th
                  key={id}
                  className={clsx(id === "errors" && "text")}
                  aria-sort={sorted ? `${sorted}ending` : undefined}
                >
                  <button
                    type="button"
                    className={clsx("hover:text-ink", sorted && "text-ink")}
                    onClick={() => show({ order: `${descending ? "-" : ""}${id}` })}
                  >
                    {String(column.columnDef.header)}
                    {sorted && (sorted === "asc" ? " ↑" : " ↓")}
                  </button>
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>
          {table.getRowModel().rows.map((row) => (
            <tr key={row.id} className="hover:bg-raised">
              {row.getVisibleCells().map((cell) => (
                <td key={cell.id} className={clsx(cell.column.id === "errors" && "text")}>
                  {flexRender(cell.column.columnDef.cell, cell.getContext())}
                </td>
              ))}
            </tr>
          ))}
          {other && (
            <tr className="text-muted">
              <td>other ({plural(other.layers, "layer")})</td>
              {figures.map(({ id, of, format }) => (
                <td key={id}>{of(other) === null ? "–" : format(of(other) as number)}</td>
              ))}
              <td />
            </tr>
          )}
        </tbody>
      </table>
    </HorizontalScroll>
  );
}
