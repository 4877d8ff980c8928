// A service with several replicas may be called at several addresses. Each address is a layer, and holds only a part of
// the evidence.

import { groupBy } from "../../collections";
import { sumAttemptTraits } from "../attempt-traits";
import { type History, type LayerHistory, type LayerPeriod, nameCallee, readLayerPeriod } from "../history";
import { type LayerShift, overlap, type ServiceCalls } from "./layer-shift";

function merge({ periods }: History, addresses: LayerHistory[]): ServiceCalls {
  const first = addresses[0] as LayerHistory;
  if (addresses.length === 1) return { ...first, addresses };
  const merged = periods.map((period, at) => {
    const active = addresses.filter((each) => (each.periods[at] as LayerPeriod).totals.attempts > 0);
    const own = active.map((each) => each.periods[at] as LayerPeriod);
    if (active.length < 2) return own[0] ?? (first.periods[at] as LayerPeriod);
    return readLayerPeriod(
      period,
      active.map(({ stringId }) => stringId),
      sumAttemptTraits(own.map(({ traits }) => traits)),
    );
  });
  return { ...first, periods: merged, addresses };
}

/** Two databases of one kind are not replicas, so the name of the callee must be the same too. */
export const mergeAddresses = (history: History): ServiceCalls[] =>
  Array.from(
    groupBy(history.layerHistories, (each) => JSON.stringify([each.from, nameCallee(each), each.callee])).values(),
    (addresses) => merge(history, addresses),
  );

/** Looks at all the addresses together, and then at each one, because a fault in one of many is lost in their sum. */
export function findShifts<S extends LayerShift>(calls: ServiceCalls, find: (calls: ServiceCalls) => S[]): S[] {
  const together = find(calls);
  if (calls.addresses.length === 1) return together;
  const apart = calls.addresses.flatMap((address) => find({ ...address, addresses: [address], isPart: true }));
  return [...together, ...apart.filter((shift) => !together.some((other) => overlap(shift, other)))];
}
