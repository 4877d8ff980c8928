// A callee that is down sends no spans, so the time around an outage must supply the callee's name.
import { groupBy } from "../../collections";
import { parseLayerText } from "../../ledger/facts/layer";
import { SumTable } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { foldRows } from "../core/narrow-tables";
import { queryAggregates } from "../core/selection";
import { loadTexts } from "../core/texts";
import { loadTraitReader } from "../core/traits";
import { CALLEE_TRAITS, type Callee, identifyCallee, isIdentified, type LayerEnds, namesNoCallee } from "./callee";

const HOUR = 3_600_000;

/**
 * The nearer period comes first, because an address can pass to another service. The periods are whole hours and whole
 * days, so each is only a few rollups.
 */
const PERIODS = [
  { unitMs: HOUR, before: 1 },
  { unitMs: 24 * HOUR, before: 7 },
];

/** Reading a period stops after this many rows, so that a name never makes a page slow. */
const MOST_ROWS = 20_000;
const MOST_TRAITS = 2000;
/** One request reads at most this many periods of each length, however far apart its operations are. */
const MOST_PERIODS = 4;

/** An address on the caller's own machine, such as a sidecar's, leads to a different callee for each caller. */
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[?::1\]?)(?::\d+)?$/;

type RememberedLayer = LayerEnds & Callee;
type LayersByAddress = Map<string, RememberedLayer[]>;

class EnoughRows extends Error {}

async function readSomeTraits(store: Store, from: number, to: number): Promise<SumTable> {
  let [rows, traits] = [0, new SumTable(0)];
  const countRow = (key: number): number => {
    if (++rows > MOST_ROWS) throw new EnoughRows();
    return key;
  };
  const makeTable = (width: number): SumTable => {
    traits = foldRows(countRow)(width);
    return traits;
  };
  await queryAggregates(store, { from, to }, ["traits"], { traits: makeTable }).catch((error) => {
    if (!(error instanceof EnoughRows)) throw error;
  });
  return traits;
}

/** Returns the layers whose callee the period identifies, by their `to`. */
async function readPeriod(store: Store, from: number, to: number): Promise<LayersByAddress> {
  const traits = await readSomeTraits(store, from, to);
  const readTraits = await loadTraitReader(store, [traits], [...CALLEE_TRAITS], MOST_TRAITS);
  const telling = new Set<number>();
  const byLayer = groupBy(readTraits(traits), ({ layer, receiving, system, destination }) => {
    if (receiving > 0 || system || destination) telling.add(layer);
    return layer;
  });
  const layers = Array.from(await loadTexts(store, [...telling]), ([stringId, text]) => {
    const layer = parseLayerText(text);
    return { ...layer, ...identifyCallee(layer, byLayer.get(stringId) ?? []) };
  });
  return groupBy(layers, (layer) => layer.to);
}

/** Prefers what the layer's own caller saw. Other callers of the address count only if they all reached one service. */
function chooseRemembered(layer: LayerEnds, atAddress: RememberedLayer[]): RememberedLayer | undefined {
  const own = atAddress.find(({ from }) => from === layer.from);
  if (own || namesNoCallee(layer) || LOOPBACK.test(layer.to)) return own;
  const others = atAddress.filter((other) => other.from !== null && other.service !== null && !namesNoCallee(other));
  return others.every(({ callee, callees }) => callees.length === 1 && callee === others[0]?.callee)
    ? others[0]
    : undefined;
}

/**
 * A gRPC call that could not connect has no address, and its callee is the gRPC service, such as `shop.v1.Inventory`.
 * This finds a service with that name, such as `inventory`, among those that have answered the same caller.
 */
function findByRpcService({ from, to }: LayerEnds, known: LayersByAddress): RememberedLayer | undefined {
  const [, rpcService] = /^(?:\w+\.)+([A-Z]\w*)$/.exec(to) ?? [];
  if (rpcService === undefined) return undefined;
  const simplify = (name: string): string => name.toLowerCase().replace(/[-_]|service$/g, "");
  return [...known.values()]
    .flat()
    .find(
      (other) =>
        other.from === from && other.service === other.callee && simplify(other.callee) === simplify(rpcService),
    );
}

/** Looks up callees in the totals around a time. It reads each period once, so use one instance for one request. */
export class CalleeMemory {
  readonly #periods = PERIODS.map((period) => ({ ...period, byStart: new Map<number, LayersByAddress>() }));

  constructor(private readonly store: Store) {}

  /** Returns `seen` if it identifies the callee, and otherwise what is known around `at`, in epoch milliseconds. */
  async complete(layer: LayerEnds, seen: Callee, at: number | undefined): Promise<Callee> {
    if (isIdentified(seen) || at === undefined) return seen;
    for (const { unitMs, before, byStart } of this.#periods) {
      const start = Math.floor(at / unitMs) * unitMs;
      if (!byStart.has(start) && byStart.size < MOST_PERIODS)
        byStart.set(start, await readPeriod(this.store, start - before * unitMs, start + unitMs));
      const known = byStart.get(start);
      const found = known && (chooseRemembered(layer, known.get(layer.to) ?? []) ?? findByRpcService(layer, known));
      if (found) return { ...seen, callee: found.callee, system: found.system, callees: found.callees };
    }
    return seen;
  }
}
