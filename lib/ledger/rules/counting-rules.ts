import { DIMENSIONS } from "../dimensions";
import type { Mapping } from "../facts/vocabulary";
import type { Overrides } from "./overrides";
import type { Rate } from "./work";

/** Raise this with any change to a counting rule, or to how facts, accounts or cells are stored. */
export const EDITION = 7;

/** The part of the configuration that the ledger depends on. */
export interface Rules extends Overrides {
  mapping: Mapping;
  rates: Rate[];
}

export const DEFAULT_RULES: Rules = { mapping: {}, rates: [], deadlines: [], ignore: [], errors: [] };

/** Differs whenever the same spans could be counted differently. */
export const fingerprintRules = ({ mapping, rates, deadlines, ignore, errors }: Rules): string =>
  JSON.stringify([EDITION, DIMENSIONS, Object.entries(mapping).sort(), rates, deadlines, ignore, errors]);

/** Far above real use. Spans that would take a trace or an operation past it are stored, reported and not counted. */
export const MAX_SPANS = 500_000;
