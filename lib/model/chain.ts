// Chooses the layers that a model follows.

import { groupBy } from "../collections";
import type { Layer } from "../ledger/facts/layer";
import type { Attempt } from "../ledger/rules/attempts";
import { isConsumer, isProducer } from "../ledger/rules/entries";
import type { Operation } from "../ledger/rules/operation";
import { MIN_SAMPLES } from "./grid";

const MAX_LAYERS = 5;

/** The sampled attempts in one layer of the chain. */
export interface ChainLayer {
  layer: Layer;
  queued: boolean;
  calls: Attempt[];
  /** The attempts that show what the callee did. These are the calls, or the deliveries of their messages. */
  handled: Attempt[];
}

export const listFirstCalls = ({ attempts }: Operation): Attempt[] =>
  attempts.flatMap((attempt) => (attempt.parent ? [] : attempt.wrapper ? attempt.children : attempt));

/** A failure that its caller expected, such as a 404, is not trouble. */
const isTrouble = ({ outcome, parent, previous }: Attempt): boolean =>
  previous !== undefined || (outcome !== "succeeded" && parent?.outcome !== "succeeded");

/** Keeps the attempts of the layer in the most trouble. If no layer is in trouble, keeps those of the busiest. */
function keepOneLayer(attempts: Attempt[]): Attempt[] {
  const layers = Array.from(groupBy(attempts, ({ layer }) => layer.text).values(), (own) => {
    const troubles = own.filter(isTrouble).length;
    return { own, troubles: troubles < MIN_SAMPLES ? 0 : troubles };
  });
  return layers.sort((a, b) => b.troubles - a.troubles || b.own.length - a.own.length)[0]?.own ?? [];
}

/** Starts at the entries of the sampled operations, and follows one layer at each depth. */
export function chooseChain(sample: Operation[]): ChainLayer[] {
  const chain: ChainLayer[] = [];
  let calls = keepOneLayer(sample.flatMap(listFirstCalls));
  for (let [first] = calls; first && chain.length < MAX_LAYERS; [first] = calls) {
    const queued = isProducer(first);
    const handled = queued ? keepOneLayer(calls.flatMap(({ children }) => children.filter(isConsumer))) : calls;
    chain.push({ layer: first.layer, queued, calls, handled });
    calls = keepOneLayer(
      handled.flatMap(({ children }) => children.filter((child) => !isConsumer(child) && !isProducer(child))),
    );
  }
  return chain;
}
