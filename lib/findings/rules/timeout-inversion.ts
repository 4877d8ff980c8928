import { formatCount, formatLayer } from "../../format";
import type { Rule } from "../finding";
import { layerSpells, placeOf } from "../spells";

/** An inner timeout outlasts its caller's. */
export const timeoutInversion: Rule = (history) =>
  layerSpells(history, {
    count: ({ counts, totals }) => [counts.outlasting, totals.attempts],
    share: 0.02,
    fewest: 10,
    seconds: 6,
  }).map((spell) => ({
    ...placeOf(spell),
    title: `${formatLayer(spell.track)} waits longer than its caller does, in ${formatCount(spell.hits)} attempts`,
    action: `Timeouts must shrink down the chain: set the one at ${formatLayer(spell.track)} below its caller's, or pass the deadline on.`,
    evidence: { attempts: spell.hits, share: spell.share },
    shownBy: { with: "outlasting" },
  }));
