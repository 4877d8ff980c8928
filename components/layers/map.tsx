"use client";

import { graphlib, layout } from "@dagrejs/dagre";
import { type ReactNode, useMemo, useSyncExternalStore } from "react";
import { formatLayer, formatTimes, plural } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import { retryRate } from "@/lib/queries/core/figures";
import type { LayerRow } from "@/lib/queries/layers/layers";
import { ATTEMPTS } from "../charts/series";
import { HorizontalScroll } from "../horizontal-scroll";
import { ViewLink } from "../view/link";

const MOST_DRAWN = 40;
const SIDE_BY_SIDE = 6;
const LONGEST_NAME = 26;
const LABEL = { width: 54, height: 22 };

type Point = { x: number; y: number };
type Edge = [from: string, to: string, layer: string];

const shorten = (name: string): string => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);

/**
 * The unknown caller of a layer gets a node of its own. The prefixes keep that node from clashing with a service's
 * name.
 */
const toEdge = (row: LayerRow): Edge => [
  row.from === null ? `-${row.to}` : `+${row.from}`,
  `+${row.service ?? row.to}`,
  toLayerParameter(row),
];

function arrange(edges: Edge[], downwards: boolean): graphlib.Graph {
  const graph = new graphlib.Graph({ multigraph: true }).setGraph({
    rankdir: downwards ? "TB" : "LR",
    ranksep: downwards ? 36 : 70,
    nodesep: 20,
    marginx: 4,
    marginy: 8,
  });
  for (const [from, to, layer] of edges) {
    for (const node of [from, to])
      graph.setNode(
        node,
        node[0] === "-" ? { width: 8, height: 8 } : { width: 20 + 7.2 * shorten(node.slice(1)).length, height: 32 },
      );
    graph.setEdge(from, to, { ...LABEL, labelpos: "c" }, layer);
  }
  layout(graph);
  return graph;
}

const curveThrough = (points: Point[], downwards: boolean): string =>
  points
    .map(({ x, y }, at) => {
      const before = points[at - 1];
      if (!before) return `M${x} ${y}`;
      const [midX, midY] = [(before.x + x) / 2, (before.y + y) / 2];
      return downwards ? `C${before.x} ${midY} ${x} ${midY} ${x} ${y}` : `C${midX} ${before.y} ${midX} ${y} ${x} ${y}`;
    })
    .join("");

/**
 * A service that calls itself gets a loop out to its label. The layout keeps room for the loop, but gives no usable
 * path.
 */
function buildPath(graph: graphlib.Graph, edge: Edge, downwards: boolean): string {
  const { points, x, y } = graph.edge(...edge);
  if (edge[0] !== edge[1]) return curveThrough(points, downwards);
  const node = graph.node(edge[0]);
  const [side, foot] = [node.x + node.width / 2, node.y + node.height / 2];
  return downwards
    ? `M${side} ${node.y - 9}H${x}V${node.y + 9}H${side}`
    : `M${node.x - 10} ${foot}V${y}H${node.x + 10}V${foot}`;
}

const addsRetries = (row: LayerRow): boolean => (retryRate(row) ?? 0) > 0.05;

function onResize(changed: () => void): () => void {
  addEventListener("resize", changed);
  return () => removeEventListener("resize", changed);
}

/**
 * If there are too many layers, keeps the busiest and the layers that add the most retries. Only a few are drawn side
 * by side, so that the map stays legible.
 */
function chooseDrawnLayers(layers: LayerRow[]): LayerRow[] {
  if (layers.length <= MOST_DRAWN) return layers;
  const retrying = layers.filter(({ retries }) => retries > 0).sort((a, b) => b.retries - a.retries);
  const drawn: LayerRow[] = [];
  let apart = 0;
  for (const row of new Set([...retrying.slice(0, MOST_DRAWN / 2), ...layers])) {
    const [edge, edges] = [toEdge(row), drawn.map(toEdge)];
    const isCrowded = [0, 1].some((end) => edges.filter((each) => each[end] === edge[end]).length >= SIDE_BY_SIDE);
    const isApart = !edges.some((each) => each.includes(edge[0]) || each.includes(edge[1]));
    if (!isCrowded && (!isApart || apart++ < SIDE_BY_SIDE) && drawn.push(row) === MOST_DRAWN) break;
  }
  return layers.filter((row) => drawn.includes(row));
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
  const shape = JSON.stringify(drawn.map(toEdge).sort());
  const graph = useMemo(() => arrange(JSON.parse(shape), downwards), [shape, downwards]);
  const { width = 0, height = 0 } = graph.graph();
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
            {drawn.map((row) => (
              <path
                key={toLayerParameter(row)}
                d={buildPath(graph, toEdge(row), downwards)}
                fill="none"
                stroke={addsRetries(row) ? ATTEMPTS : "var(--neutral)"}
                strokeWidth={1 + 3 * (row.attempts / most)}
                strokeDasharray={!addsRetries(row) && (row.amplification ?? 1) > 1.05 ? "6 3" : undefined}
                markerEnd="url(#arrow)"
              />
            ))}
          </svg>
          {graph.nodes().map((node) => {
            const { x, y, width: w, height: h } = graph.node(node);
            const style = { left: x - w / 2, top: y - h / 2, width: w, height: h };
            return node[0] === "-" ? (
              <span
                key={node}
                title="A caller or a queue that reports no span"
                className="absolute rounded-full bg-(--neutral)"
                style={style}
              />
            ) : (
              <span
                key={node}
                title={node.slice(1)}
                className="absolute truncate rounded border bg-raised px-1 text-center text-[13px] leading-[30px]"
                style={style}
              >
                {shorten(node.slice(1))}
              </span>
            );
          })}
          {drawn.map((row) => {
            const { x, y } = graph.edge(...toEdge(row));
            return (
              <ViewLink
                key={toLayerParameter(row)}
                to="/layers/detail"
                settings={{ layer: toLayerParameter(row) }}
                title={`${formatLayer(row)}: ${plural(row.attempts, "attempt")}`}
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
        {layers.length > drawn.length &&
          ` Only ${drawn.length} layers are drawn: the busiest, and those that retry most.`}
      </p>
    </div>
  );
}
