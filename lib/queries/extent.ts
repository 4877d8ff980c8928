import { clippedTo } from "../store/ranges";
import { sealingOf } from "../store/sealing";
import type { Store } from "../store/store";
import { millis, rangeOf, type Selection } from "./selection";

/** The shortest window of whole seconds that holds every operation which started within `window`, if any did. */
export async function extent(
  store: Store,
  window: Pick<Selection, "from" | "to">,
): Promise<{ from: number; to: number } | undefined> {
  const found = await Promise.all(store.partitions.map((partition) => partition.glance().extent(rangeOf(window))));
  const sealed = clippedTo((await sealingOf(store)).sealed, rangeOf(window));
  const ranges = [...found, sealed[0], sealed.at(-1)].filter((range) => range !== undefined);
  if (ranges.length === 0) return undefined;
  return {
    from: Math.floor(millis(Math.min(...ranges.map(({ from }) => from))) / 1000) * 1000,
    to: Math.ceil(millis(Math.max(...ranges.map(({ to }) => to))) / 1000) * 1000,
  };
}
