import type { FindingKind, Severity, WarningKind } from "../config/alert-names";
import { DIMENSIONS } from "../ledger/dimensions";
import type { Operation } from "../ledger/rules/operation";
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

export type Refinement = (finding: Finding, sample: Operation[]) => Partial<Pick<Finding, "action" | "evidence">>;

/** Everything that is particular to one kind of finding. */
export interface FindingRule {
  /** Finds each case in the history. This must be a pure function. */
  detect(history: History): Observation[];
  /** Improves the advice from a sample of whole operations, which show what totals cannot. */
  refine?: Refinement;
  /** A standalone finding is never a cause or a symptom of another finding. Its severity is fixed. */
  standalone?: { severity: Severity; countHarm(evidence: Observation["evidence"]): number };
  /** The severity when no operation was harmed. The default is "warning". */
  severityIfHarmless?: Severity;
  /** An alert on a measure never names this kind as its cause. */
  onlyAggravates?: boolean;
}

export interface Finding extends Omit<Observation, "layer" | "endedAt" | "strength"> {
  id: string;
  kind: FindingKind | WarningKind;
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

/** Returns the error or the dimension's value that tells apart two findings of one kind in one layer. */
export const readSubject = ({ shownBy }: Pick<Observation, "shownBy">): string | undefined =>
  shownBy.error ?? DIMENSIONS.map((dimension) => shownBy[dimension]).find((value) => value !== undefined);
