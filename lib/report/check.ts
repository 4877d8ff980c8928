import type { FindingKind, MeasureName } from "../config/alert-names";
import { queryDiagnosis } from "../findings/findings";
import { formatCount, UNKNOWN } from "../format";
import { queryHealth } from "../queries/core/health";
import { labelEstimate, MEASURES } from "../queries/core/measures";
import type { Selection } from "../queries/core/selection";
import { querySummary } from "../queries/core/summary";
import type { LedgerContext } from "../queries/operations/find";

const TITLES_SHOWN = 10;

export interface CheckLimits {
  max: Partial<Record<MeasureName, number>>;
  min: Partial<Record<MeasureName, number>>;
  failOn: (FindingKind | "any")[];
}

export interface CheckResult {
  passed: boolean;
  results: { limit: string; value: number | null; passed: boolean; sentence: string }[];
}

/** Missing data never passes. An empty window fails, and so does a limit on something that cannot be measured. */
export async function check(
  ledger: LedgerContext,
  selection: Selection,
  limits: CheckLimits,
  now: number,
): Promise<CheckResult> {
  const totals = await querySummary(ledger.store, selection);
  const { setAside } = await queryHealth(ledger.store, now);
  const results: CheckResult["results"] = (["max", "min"] as const).flatMap((side) =>
    Object.entries(limits[side]).map(([name, limit]) => {
      const measure = MEASURES[name as MeasureName];
      const { words, format, of } = measure;
      // If nothing was retried, the retry delay is zero and not unknown.
      const value = of(totals) ?? (name === "retryDelayMs" ? 0 : null);
      const passed = value !== null && (side === "max" ? value <= limit : value >= limit);
      return {
        limit: `${side} ${name}`,
        value,
        passed,
        sentence: `${words} is ${value === null ? UNKNOWN : format(value)}${labelEstimate(measure, value, totals)}, and must be at ${side === "max" ? "most" : "least"} ${format(limit)}.`,
      };
    }),
  );
  const findings = limits.failOn.length > 0 ? (await queryDiagnosis(ledger, selection, now)).findings : [];
  for (const wanted of limits.failOn) {
    const found = findings.filter(({ kind }) => wanted === "any" || kind === wanted);
    const titles = found.slice(0, TITLES_SHOWN).map(({ title }) => `${title}.`);
    if (found.length > TITLES_SHOWN) titles.push("The report has more.");
    const sentence = titles.join(" ") || `There is no ${wanted === "any" ? "" : `${wanted} `}finding.`;
    results.push({ limit: `no ${wanted}`, value: found.length, passed: found.length === 0, sentence });
  }
  if (totals.demand === 0)
    results.push({ limit: "some demand", value: 0, passed: false, sentence: "There is no operation to check." });
  if (setAside > 0)
    results.push({
      limit: "all counted",
      value: setAside,
      passed: false,
      sentence: `${formatCount(setAside)} spans could not be counted.`,
    });
  return { passed: results.every(({ passed }) => passed), results };
}
