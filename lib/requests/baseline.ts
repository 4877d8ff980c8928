// Joins Compare's baseline to the detector of incidents, which the queries may not import.

import { queryDiagnosis } from "../findings/findings";
import { chooseBaseline, findBaselineReach } from "../queries/compare/baseline";
import type { BoundedSelection } from "../queries/compare/compare";
import type { Selection } from "../queries/core/selection";
import type { LedgerContext } from "../queries/operations/find";

export interface Baseline {
  /** This selects no time if the state is `noCalmTime`. */
  selection: BoundedSelection;
  /** Goodput chose the time in the first two states, and the user did in the others. */
  state: "calm" | "noCalmTime" | "chosen" | "holdsIncident";
}

/** Returns the time that `window` is compared with. `chosen` has the ends that the user gave, if any. */
export async function resolveBaseline(
  ledger: LedgerContext,
  window: BoundedSelection,
  chosen: Pick<Selection, "from" | "to">,
  now: number,
): Promise<Baseline> {
  if (chosen.from !== undefined || chosen.to !== undefined) {
    const to = chosen.to ?? window.from;
    const selection = { ...window, from: chosen.from ?? to - (window.to - window.from), to };
    const { incidents } = await queryDiagnosis(ledger, selection, now);
    return { selection, state: incidents.length > 0 ? "holdsIncident" : "chosen" };
  }
  const { incidents } = await queryDiagnosis(ledger, { ...window, ...findBaselineReach(window) }, now);
  const calm = await chooseBaseline(ledger.store, window, incidents, now);
  return calm
    ? { selection: { ...window, ...calm }, state: "calm" }
    : { selection: { ...window, to: window.from }, state: "noCalmTime" };
}
