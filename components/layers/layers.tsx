"use client";

import { type ReactNode, useMemo } from "react";
import { sum } from "@/lib/collections";
import { formatCount, formatShare, makeLayerFormatter, plural } from "@/lib/format";
import { countInheritedRetries } from "@/lib/queries/core/figures";
import type { LayersView } from "@/lib/requests/views";
import { choosePricing } from "../cost";
import { EstimateTag } from "../sampled";
import { EmptyWindow } from "../view/empty-window";
import { useLive } from "../view/live";
import { Toolbar } from "../view/toolbar";
import { LayerMap } from "./map";
import { isFragment, LayerTable } from "./table";

function writeConclusion({ layers, other }: LayersView): string {
  const retries = sum(layers.map((row) => row.retries)) + (other?.retries ?? 0);
  const adding = layers.filter((row) => row.retries > 0).sort((a, b) => b.retries - a.retries);
  const inheriting = layers.filter((row) => row.retries === 0 && countInheritedRetries(row) > 0).length;
  const [first] = adding;
  if (!first) return "No layer is retrying.";
  const where = makeLayerFormatter(layers)(first);
  const who =
    adding.length === 1 && !other?.retries
      ? `Only ${where} retries`
      : `${other?.retries ? `More than ${plural(adding.length, "layer retries", "layers retry")}` : `${plural(adding.length, "layer")} retry`}, and ${where} adds the most`;
  const share = adding.length > 1 || other?.retries ? `, ${formatShare(first.retries / retries)} of them all` : "";
  return `${who}: ${plural(first.retries, "retry", "retries")}${share}.${inheriting ? ` ${plural(inheriting, "layer only inherits", "layers only inherit")} them.` : ""}`;
}

export function LayersPage({ initial, unit }: { initial: LayersView; unit: string | undefined }): ReactNode {
  const { data, stale } = useLive("layers", initial);
  const whole = data.layers.filter((row) => !isFragment(row, data.layers));
  const priced = data.layers.some(({ pricedShare }) => pricedShare);
  const pricing = useMemo(() => choosePricing(priced, unit), [priced, unit]);
  return (
    <>
      <Toolbar window={data.window} stale={stale} />
      {data.layers.length === 0 ? (
        <EmptyWindow window={data.window} level="h1" />
      ) : (
        <>
          <h1 className="break-words font-medium">
            {writeConclusion({ ...data, layers: whole })}
            <EstimateTag
              basis={whole.some(({ estimatedFrom }) => estimatedFrom) ? "Scaled up from sampled spans" : undefined}
            />
          </h1>
          {data.other && (
            <p className="-mt-4 text-muted">
              These are the {formatCount(data.layers.length)} busiest and worst of{" "}
              {plural(data.layers.length + data.other.layers, "layer")}. The last row adds up the rest. Filter by layer
              to see any one of them.
            </p>
          )}
          <LayerMap layers={whole} />
          <LayerTable {...data} pricing={pricing} />
          <p className="-mt-3 text-muted text-xs">
            Latency is as callers saw it, within 4%. Wasted work is all but the one attempt at each step that served a
            useful result.
            {priced &&
              data.layers.some(({ pricedShare }) => pricedShare !== 1) &&
              " Cost covers only the attempts that have a price."}
          </p>
        </>
      )}
    </>
  );
}
