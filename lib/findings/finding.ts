import type { FindingKind, Severity } from "../config/alert-names";
import type { History } from "./history";

/** What a rule sees. Times are epoch milliseconds. */
export interface Observation {
  /** The term of the layer at fault. */
  layer?: number;
  startedAt: number;
  endedAt: number;
  title: string;
  action: string;
  /** The figures behind it. */
  evidence: Record<string, number | string | null>;
  /** The parameters of the list of operations that show it. */
  shownBy: Record<string, string>;
  /** Of the signs in layers that call one another, only the strongest is reported. */
  strength?: number;
}

/** A pure function of what happened. */
export type FindingRule = (history: History) => Observation[];

export interface Finding extends Omit<Observation, "layer" | "endedAt" | "strength"> {
  id: string;
  kind: FindingKind | "slow_calls";
  severity: Severity;
  from: string | null;
  to: string | null;
  /** Null while it lasts. */
  endedAt: number | null;
  /** How many of the operations that it touched were not useful, or took effect twice. */
  harm: number;
  /** The finding that this is a symptom of. */
  cause: string | null;
  /** The names in its layer, and the commonest in the layers that are joined to that by calls. */
  around: string[];
  examples: { id: string; scope: string | null; environment: string | null }[];
}
