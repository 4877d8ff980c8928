import { formatLayer, plural } from "../../format";
import type { Rule } from "../finding";
import { layerSpells, placeOf } from "../spells";

/** One is a fact, and needs no volume to be believed. */
export const duplicateEffects: Rule = (history) =>
  layerSpells(history, {
    count: ({ totals }) => [totals.duplicateEffects, totals.attempts],
    share: 0,
    seconds: 0,
    fewest: 1,
    lullMs: 300_000,
  }).map((spell) => ({
    ...placeOf(spell),
    title: `${plural(spell.hits, "effect was", "effects were")} committed again at ${formatLayer(spell.track)}`,
    action: `Undo the repeats. Then make ${spell.track.service ?? spell.track.to} deduplicate by operation id, or stop retrying a write that timed out.`,
    evidence: { duplicateEffects: spell.hits },
    shownBy: { with: "duplicateEffects" },
  }));
