import { clipRanges } from "../../store/ranges";
import { readSealing } from "../../store/sealing/state";
import type { Store } from "../../store/store";
import { type Selection, toMillis, toRange } from "./selection";

/**
 * Returns the shortest window of whole seconds that holds the start of every operation within `window`, if there is
 * any. With `background`, it looks at the runs of background work instead.
 */
export async function queryExtent(
  store: Store,
  window: Pick<Selection, "from" | "to">,
  background = false,
): Promise<{ from: number; to: number } | undefined> {
  const found = await Promise.all(
    store.partitions.map((partition) => partition.readLatest().extent(toRange(window), background)),
  );
  const sealed = clipRanges((await readSealing(store)).sealed, toRange(window));
  const ranges = [...found, sealed[0], sealed.at(-1)].filter((range) => range !== undefined);
  if (ranges.length === 0) return undefined;
  return {
    from: Math.floor(toMillis(Math.min(...ranges.map(({ from }) => from))) / 1000) * 1000,
    to: Math.ceil(toMillis(Math.max(...ranges.map(({ to }) => to))) / 1000) * 1000,
  };
}
