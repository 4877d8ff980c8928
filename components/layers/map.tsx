"use client";

import clsx from "clsx";
import { Inbox } from "lucide-react";
import { type CSSProperties, type ReactNode, useMemo, useSyncExternalStore } from "react";
import { formatTimes, makeLayerFormatter, plural } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import { retryRate } from "@/lib/queries/core/figures";
import type { LayerRow } from "@/lib/queries/layers/layers";
import { ATTEMPTS } from "../charts/series";
import { HorizontalScroll } from "../horizontal-scroll";
import { ViewLink } from "../view/link";
import {
  arrange,
  buildPath,
  chooseDrawnLayers,
  endsAtLabel,
  findLabel,
  type GraphNode,
  LABEL,
  listEdges,
  parseNodeId,
  shorten,
} from "./graph";

const addsRetries = (row: LayerRow): boolean => (retryRate(row) ?? 0) > 0.05;

function onResize(changed: () => void): () => void {
  addEventListener("resize", changed);
  return () => removeEventListener("resize", changed);
}

const NODE_TITLES: Partial<Record<GraphNode["kind"], string>> = {
  entry: "A caller that reports no span",
  unknown: "These calls do not name their callee, and no span shows who answered them",
};

function NodeView({ node: { kind, name }, style }: { node: GraphNode; style: CSSProperties }): ReactNode {
  if (kind === "fork") return null;
  if (kind === "entry")
    return <span title={NODE_TITLES.entry} className="absolute rounded-full bg-(--neutral)" style={style} />;
  return (
    <span
      title={NODE_TITLES[kind] ?? name}
      className={clsx(
        "absolute flex items-center justify-center gap-1 rounded border px-1 text-[13px]",
        kind === "unknown" ? "border-dashed bg-page text-muted" : "bg-raised",
      )}
      style={style}
    >
      {kind === "queue" && <Inbox role="img" aria-label="Queue" className="size-3.5 shrink-0 text-muted" />}
      <span className="truncate">{shorten(name)}</span>
    </span>
  );
}

/**
 * Draws the call graph. The layout is computed again only when the set of layers changes, and not when their numbers
 * do.
 */
export function LayerMap({ layers }: { layers: LayerRow[] }): ReactNode {
  const drawn = chooseDrawnLayers(layers);
  const downwards = useSyncExternalStore(
    onResize,
    () => innerWidth < 640,
    () => false,
  );
  const shape = JSON.stringify(drawn.flatMap(listEdges).sort());
  const graph = useMemo(() => arrange(JSON.parse(shape), downwards), [shape, downwards]);
  const { width = 0, height = 0 } = graph.graph();
  const writeLayer = makeLayerFormatter(layers);
  const most = Math.max(...drawn.map(({ attempts }) => attempts));

  return (
    <div>
      <HorizontalScroll label="Call graph">
        <div className="relative mx-auto" style={{ width, height }}>
          <svg aria-hidden="true" width={width} height={height} className="absolute">
            <marker
              id="arrow"
              markerUnits="userSpaceOnUse"
              markerWidth={10}
              markerHeight={12}
              refX={9}
              refY={6}
              orient="auto"
            >
              <path d="M0 0 10 6 0 12z" fill="context-stroke" />
            </marker>
            {drawn.flatMap((row) =>
              listEdges(row).map((edge) => (
                <path
                  key={edge.join()}
                  d={buildPath(graph, edge, downwards)}
                  fill="none"
                  stroke={addsRetries(row) ? ATTEMPTS : "var(--neutral)"}
                  strokeWidth={1 + 3 * (row.attempts / most)}
                  strokeDasharray={!addsRetries(row) && (row.amplification ?? 1) > 1.05 ? "6 3" : undefined}
                  markerEnd={endsAtLabel(edge) ? undefined : "url(#arrow)"}
                />
              )),
            )}
          </svg>
          {graph.nodes().map((node) => {
            const { x, y, width: w, height: h } = graph.node(node);
            const style = { left: x - w / 2, top: y - h / 2, width: w, height: h };
            return <NodeView key={node} node={parseNodeId(node)} style={style} />;
          })}
          {drawn.map((row) => {
            const { x, y } = findLabel(graph, row);
            return (
              <ViewLink
                key={toLayerParameter(row)}
                to="/layers/detail"
                settings={{ layer: toLayerParameter(row) }}
                title={`${writeLayer(row)}: ${plural(row.attempts, "attempt")}`}
                className="figure absolute rounded-full border bg-page text-center font-medium text-xs leading-5"
                style={{ left: x - LABEL.width / 2, top: y - LABEL.height / 2, ...LABEL }}
              >
                {formatTimes(row.amplification)}
              </ViewLink>
            );
          })}
        </div>
      </HorizontalScroll>
      <p className="mt-2 text-center text-muted text-xs">
        Attempts per step on each edge. A coloured edge adds retries, a dashed one only inherits them, and a thicker one
        carries more attempts.
        {drawn.some((row) => listEdges(row).length > 1) && " Edges that meet at one figure are one layer."}
        {layers.length > drawn.length &&
          ` Only ${drawn.length} layers are drawn: the busiest, and those that retry most.`}
      </p>
    </div>
  );
}
