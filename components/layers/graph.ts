// Lays out the call graph. `map.tsx` draws it.
import { graphlib, layout } from "@dagrejs/dagre";
import { toLayerParameter } from "../../lib/ledger/facts/layer";
import type { Party } from "../../lib/queries/layers/callee";
import type { LayerRow } from "../../lib/queries/layers/layers";

const MOST_DRAWN = 40;
const SIDE_BY_SIDE = 6;
/** A service with many addresses has a layer for each. Only this many are drawn between two nodes. */
const MOST_PARALLEL = 3;
const LONGEST_NAME = 26;
export const LABEL = { width: 54, height: 22 };

type Point = { x: number; y: number };
export type Edge = [from: string, to: string, layer: string];

/** An `entry` is the unknown caller of a layer. A `fork` is the label of a layer that has several callers or callees. */
export interface GraphNode {
  kind: Exclude<Party["kind"], "other"> | "entry" | "fork";
  name: string;
}

/** `owner` keeps apart nodes that only look alike, such as the unknown callees of two services. */
const toNodeId = (kind: GraphNode["kind"], name: string, owner = ""): string => JSON.stringify([kind, name, owner]);

export function parseNodeId(id: string): GraphNode {
  const [kind, name] = JSON.parse(id) as [GraphNode["kind"], string];
  return { kind, name };
}

export const shorten = (name: string): string =>
  name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;

/** A callee that sent no span may still be a service that other layers know, so it shares that service's node. */
const toPartyId = ({ kind, name }: Party, owner: string): string =>
  toNodeId(kind === "other" ? "service" : kind, name, kind === "unknown" ? owner : "");

/**
 * A layer with one caller and one callee is one edge. The figures of any other layer cannot be divided among its ends,
 * so its edges all meet at its label.
 */
export function listEdges(row: LayerRow): Edge[] {
  const layer = toLayerParameter(row);
  const starts = row.callers
    .slice(0, SIDE_BY_SIDE)
    .map((party) => (party.kind === "unknown" ? toNodeId("entry", row.to) : toPartyId(party, layer)));
  const ends = row.callees.map((party) => toPartyId(party, layer));
  if (starts.length === 1 && ends.length === 1) return [[starts[0] as string, ends[0] as string, layer]];
  const fork = toNodeId("fork", layer);
  return [...starts.map((start): Edge => [start, fork, layer]), ...ends.map((end): Edge => [fork, end, layer])];
}

const isFork = (id: string): boolean => parseNodeId(id).kind === "fork";

export const endsAtLabel = ([, to]: Edge): boolean => isFork(to);

function measureNode(id: string): { width: number; height: number } {
  const { kind, name } = parseNodeId(id);
  if (kind === "entry") return { width: 8, height: 8 };
  const icon = kind === "queue" ? 18 : 0;
  return kind === "fork" ? { ...LABEL } : { width: 20 + icon + 7.2 * shorten(name).length, height: 32 };
}

export function arrange(edges: Edge[], downwards: boolean): graphlib.Graph {
  const graph = new graphlib.Graph({ multigraph: true }).setGraph({
    rankdir: downwards ? "TB" : "LR",
    ranksep: downwards ? 36 : 56,
    nodesep: 20,
    marginx: 4,
    marginy: 8,
  });
  for (const [from, to, layer] of edges) {
    for (const node of [from, to]) graph.setNode(node, measureNode(node));
    const isForked = [from, to].some(isFork);
    graph.setEdge(from, to, isForked ? {} : { ...LABEL, labelpos: "c" }, layer);
  }
  layout(graph);
  return graph;
}

export function findLabel(graph: graphlib.Graph, row: LayerRow): Point {
  const first = listEdges(row)[0] as Edge;
  return endsAtLabel(first) ? graph.node(first[1]) : graph.edge(...first);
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
export function buildPath(graph: graphlib.Graph, edge: Edge, downwards: boolean): string {
  const { points, x, y } = graph.edge(...edge);
  if (edge[0] !== edge[1]) {
    // The layout ends an edge at a node's corner, which a round label does not cover.
    const [start, end] = [edge[0], edge[1]].map((id) => (isFork(id) ? graph.node(id) : undefined));
    return curveThrough([start ?? points[0], ...points.slice(1, -1), end ?? points.at(-1)], downwards);
  }
  const node = graph.node(edge[0]);
  const [side, foot] = [node.x + node.width / 2, node.y + node.height / 2];
  return downwards
    ? `M${side} ${node.y - 9}H${x}V${node.y + 9}H${side}`
    : `M${node.x - 10} ${foot}V${y}H${node.x + 10}V${foot}`;
}

/**
 * If there are too many layers, keeps the busiest and the layers that add the most retries. Only a few are drawn side
 * by side, so that the map stays legible.
 */
export function chooseDrawnLayers(layers: LayerRow[]): LayerRow[] {
  const areMany = layers.length > MOST_DRAWN;
  const retrying = layers.filter(({ retries }) => retries > 0).sort((a, b) => b.retries - a.retries);
  const drawn = new Map<LayerRow, [from: string, to: string]>();
  let apart = 0;
  for (const row of new Set([...retrying.slice(0, MOST_DRAWN / 2), ...layers])) {
    const [own, others] = [listEdges(row), [...drawn.values()]];
    const ends: [string, string] = [(own[0] as Edge)[0], (own.at(-1) as Edge)[1]];
    if (others.filter(([from, to]) => from === ends[0] && to === ends[1]).length >= MOST_PARALLEL) continue;
    const isCrowded = [0, 1].some((end) => others.filter((each) => each[end] === ends[end]).length >= SIDE_BY_SIDE);
    const isApart = !others.some((each) => each.includes(ends[0]) || each.includes(ends[1]));
    if (areMany && (isCrowded || (isApart && apart++ >= SIDE_BY_SIDE))) continue;
    if (drawn.set(row, ends).size === MOST_DRAWN) break;
  }
  return layers.filter((row) => drawn.has(row));
}
