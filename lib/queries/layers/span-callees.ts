// Names the callees of single attempts. An attempt's own spans say which service answered it, even behind a gateway.

import { groupBy } from "../../collections";
import type { NamedLayer } from "../../format";
import type { TraceNode } from "../../ledger/assembly/trace-node";
import type { Shape } from "../../ledger/facts/shape";
import type { Attempt } from "../../ledger/rules/attempts";
import type { Operation } from "../../ledger/rules/operation";
import { toMillis } from "../core/selection";
import { type CalleeTraits, identifyCallee, isIdentified } from "./callee";
import type { CalleeMemory } from "./callee-memory";

/** Returns the traits of one call, in the form in which totals count them. */
const toCalleeTraits = (calling: Shape[], receiving: Shape | undefined): CalleeTraits[] => [
  ...calling.map(({ service, system, database, destination }) => ({
    service,
    system,
    database,
    destination,
    calling: receiving ? 0 : 1,
    receiving: 0,
  })),
  ...(receiving ? [{ service: receiving.service, calling: 1, receiving: 1 }] : []),
];

const readAttempt = ({ sides, receiver, enclosing }: Attempt): CalleeTraits[] =>
  toCalleeTraits(
    sides
      .filter((side) => side !== receiver)
      .map(({ fact }) => fact.shape)
      .concat(enclosing ?? []),
    receiver?.fact.shape,
  );

/** An attempt that nobody answered takes the name from the other tries at its step, or else from the time around it. */
export async function nameAttemptCallees(
  { attempts, startedAt }: Operation,
  memory: CalleeMemory,
): Promise<Map<Attempt, string>> {
  const names = new Map<Attempt, string>();
  for (const inLayer of groupBy(attempts, ({ layer }) => layer.text).values()) {
    const { layer } = inLayer[0] as Attempt;
    for (const tries of groupBy(inLayer, ({ step }) => step).values()) {
      const own = tries.map((attempt) => identifyCallee(layer, readAttempt(attempt)));
      const shared =
        own.find(isIdentified) ?? (await memory.complete(layer, identifyCallee(layer, []), toMillis(startedAt)));
      for (const [at, seen] of own.entries())
        names.set(tries[at] as Attempt, (isIdentified(seen) ? seen : shared).callee);
    }
  }
  return names;
}

function findReceiver({ child }: TraceNode): Shape | undefined {
  let node = child;
  while (node && node.fact.shape.kind !== "server") node = node.next;
  return node?.fact.shape;
}

const makesCall = ({ kind }: Shape): boolean => kind === "client" || kind === "producer";

/** Returns a function that gives the layer of any of `spans`, whether or not the span is counted as an attempt. */
export async function loadSpanLayers(
  spans: TraceNode[],
  memory: CalleeMemory,
): Promise<(span: TraceNode) => NamedLayer> {
  const remembered = new Map<string, string>();
  for (const span of spans) {
    const { shape, start } = span.fact;
    const layer = shape.callingLayer;
    if (shape.kind !== "client" || shape.system || remembered.has(layer.text) || findReceiver(span)) continue;
    remembered.set(layer.text, (await memory.complete(layer, identifyCallee(layer, []), toMillis(start))).callee);
  }
  return (span) => {
    const { shape } = span.fact;
    const layer = makesCall(shape) ? shape.callingLayer : shape.ownLayer;
    const seen = identifyCallee(layer, toCalleeTraits([shape], findReceiver(span)));
    return { ...layer, callee: isIdentified(seen) ? seen.callee : (remembered.get(layer.text) ?? seen.callee) };
  };
}
