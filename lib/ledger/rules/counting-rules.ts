import { DIMENSIONS } from "../dimensions";
import type { Mapping } from "../facts/vocabulary";
import type { Overrides } from "./overrides";
import type { Rate } from "./work";

/** Raise this number with any change to a counting rule, or to how facts, accounts or rollups are stored. */
export const EDITION = 10;

/** The part of the configuration that the ledger depends on. It is stored as JSON, so its names must not change. */
export interface Rules extends Overrides {
  mapping: Mapping;
  rates: Rate[];
}

export const DEFAULT_RULES: Rules = { mapping: {}, rates: [], deadlines: [], ignore: [], errors: [] };

/** Returns a text that differs whenever the same spans could be counted differently. */
export const fingerprintRules = ({ mapping, rates, deadlines, ignore, errors, sources }: Rules): string =>
  JSON.stringify([EDITION, DIMENSIONS, Object.entries(mapping).sort(), rates, deadlines, ignore, errors, sources]);

/**
 * The most spans that are counted in one trace or one operation, which is far above real use. Further spans are stored
 * and reported, but not counted.
 */
export const MAX_SPANS = 500_000;
