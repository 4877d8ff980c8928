// Background work is added up by its source: a kind of work, in one service, under one name. The sums are rows of the
// `members` part, under indexes that no dimension has. Sealed totals store these keys permanently.

import { BACKGROUND_KINDS, type BackgroundKind } from "../facts/outcomes";
import type { Operation } from "../rules/operation";
import { pairKey, splitPairKey } from "./aggregates";

/** The index of the first kind. The indexes below it are left for dimensions. */
const FIRST_KIND_INDEX = 64;

export interface BackgroundSource {
  kind: BackgroundKind;
  service: string;
  name: string;
}

/** Returns the key of the operation's source, or 0 if the operation is demand. */
export function buildSourceKey(
  { background, entries, sides, name }: Operation,
  internString: (kind: "background", text: string) => number,
): number {
  if (!background) return 0;
  const service = (entries[0]?.outer ?? sides[0])?.fact.shape.service;
  const stringId = internString("background", JSON.stringify([service, name]));
  return pairKey(FIRST_KIND_INDEX + BACKGROUND_KINDS.indexOf(background), stringId);
}

/** Returns undefined for a key that is not the key of a source. */
export const kindFromSourceKey = (key: number): BackgroundKind | undefined =>
  BACKGROUND_KINDS[splitPairKey(key)[0] - FIRST_KIND_INDEX];

/** The text is empty while a dictionary has not fetched it yet. */
export function parseSourceText(text: string): Omit<BackgroundSource, "kind"> {
  const [service = "", name = ""] = JSON.parse(text || "[]") as string[];
  return { service, name };
}

export const readSource = (key: number, lookUpText: (stringId: number) => string): BackgroundSource => ({
  kind: kindFromSourceKey(key) as BackgroundKind,
  ...parseSourceText(lookUpText(splitPairKey(key)[1])),
});
