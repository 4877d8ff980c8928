import type { FindingKind, Severity, WarningKind } from "../config/alert-names";
import { formatCount, type NamedLayer, plural } from "../format";
import { DIMENSIONS } from "../ledger/dimensions";
import type { Layer } from "../ledger/facts/layer";
import type { Operation } from "../ledger/rules/operation";
import type { Selection } from "../queries/core/selection";
import type { LedgerContext } from "../queries/operations/find";
import type { History } from "./history";

/** One case that a rule has detected. Times are epoch milliseconds. */
export interface Observation {
  /** The string id of the layer at fault. */
  layer?: number;
  /** Other layers in which the same fault shows. */
  otherLayers?: number[];
  /** The service in which the trouble begins. Only the rules that follow trouble down the calls give it. */
  service?: string;
  /** The time that was added to an attempt and to all attempts together, how many operations it slowed, and whether calls time out. */
  delay?: { eachMs: number; totalMs: number; operations: number; timesOut: boolean };
  startedAt: number;
  endedAt: number;
  title: string;
  action: string;
  /** The figures that support the observation. */
  evidence: Record<string, number | string | null>;
  /** The parameters that list the operations which show the problem. */
  shownBy: Record<string, string>;
  /** If layers that call one another have observations of one kind, only the strongest observation is reported. */
  strength?: number;
}

export type Refinement = (
  finding: Finding,
  sample: Operation[],
  describeLayer: (layer: Layer) => string,
) => Partial<Pick<Finding, "action" | "evidence">>;

/** Selects a finding's own operations. */
export type FindingSelection = Selection & { from: number; to: number };

/** `rank` is how many findings of the same kind come before this one. */
export type Investigation = (
  finding: Finding,
  ledger: LedgerContext,
  during: FindingSelection,
  context: { now: number; rank: number },
) => Promise<Pick<Finding, "title" | "action" | "evidence">>;

/** Everything that is particular to one kind of finding. */
export interface FindingRule {
  /** Finds each case in the history. This must be a pure function. */
  detect(history: History): Observation[];
  /** Improves the advice from a sample of whole operations, which show what totals cannot. */
  refine?: Refinement;
  /** Adds details from totals and spans that the history does not keep. */
  investigate?: Investigation;
  /** A standalone finding is never a cause or a symptom of another finding. Its evidence gives its harm and severity. */
  standalone?(evidence: Observation["evidence"]): Pick<Finding, "harm" | "severity">;
  /** The severity when no operation was harmed. The default is "warning". */
  severityIfHarmless?: Severity;
  /** An alert on a measure never names this kind as its cause. */
  onlyAggravates?: boolean;
}

export interface Finding
  extends Omit<Observation, "layer" | "otherLayers" | "service" | "delay" | "endedAt" | "strength"> {
  id: string;
  kind: FindingKind | WarningKind;
  severity: Severity;
  from: string | null;
  to: string | null;
  /** The name of the layer's callee, as the pages show it. */
  callee: string | null;
  /** The service at fault, or else the system, as the spans write it, such as `payments` or `postgresql`. */
  service: string | null;
  /** Null while the finding lasts. */
  endedAt: number | null;
  /** How many operations in the window were not useful, were slowed, took effect twice, or had a 4xx answer beyond the usual. */
  harm: number;
  /** The same count over the finding's whole time, as far as the data in and around the window shows it. */
  wholeHarm: number;
  /** The id of the finding that this finding is a symptom of. */
  cause: string | null;
  /** The service names in the finding's layer, and the commonest names in the layers that calls join to that layer. */
  around: string[];
  examples: { id: string; scope: string | null; environment: string | null }[];
}

/** Returns undefined for a finding that is about no single layer. */
export const findLayerAtFault = ({ from, to, callee }: Finding): NamedLayer | undefined =>
  to === null ? undefined : { from, to, callee: callee ?? to };

export const describeHarmCount = ({ harm, wholeHarm }: Pick<Finding, "harm" | "wholeHarm">): string =>
  `${plural(harm, "operation")} harmed${wholeHarm > harm ? ` in this window, and ${formatCount(wholeHarm)} in the whole incident` : ""}`;

/** Returns the error or the dimension's value that tells apart two findings of one kind in one layer. */
export const readSubject = ({ shownBy }: Pick<Observation, "shownBy">): string | undefined =>
  shownBy.error ?? DIMENSIONS.map((dimension) => shownBy[dimension]).find((value) => value !== undefined);
