import { groupBy } from "../collections";
import { WARNING_KINDS } from "../config/alert-names";
import { formatLayer } from "../format";
import { mapDimensions } from "../ledger/dimensions";
import { type Layer, makeLayer } from "../ledger/facts/layer";
import type { Operation } from "../ledger/rules/operation";
import { EXPORT_DELAY_MS } from "../queries/core/horizons";
import { BadRequestError, PARAMETERS, validateInput } from "../queries/core/parameters";
import type { Selection } from "../queries/core/selection";
import type { LedgerContext } from "../queries/operations/find";
import { queryOperations } from "../queries/operations/list";
import { chooseStableSlices, sampleOperations } from "../queries/operations/sample";
import { diagnose, worstFirst } from "./diagnose";
import type { Finding } from "./finding";
import { type Forecast, forecastQueues } from "./forecast";
import { type History, loadHistory } from "./history";
import { type DiagnosedIncident, findIncidents } from "./incidents/incidents";
import { addStories } from "./incidents/story";
import type { Omissions } from "./omissions";
import type { TimeRange } from "./periods";
import { RULES } from "./rules";
import { diagnoseSlowNames } from "./slow-names";
import { cutHistory, takeFiguresAtEnd } from "./window-figures";

const EXAMPLES = 3;
const [MOST_SLICES, PER_SLICE] = [12, 16];
/** Beyond this many, findings get no examples. */
const MOST_WITH_EXAMPLES = 20;
const MOST_OF_A_KIND = 50;

export interface Diagnosis {
  /** The incidents that overlap the window. Those that go on come first, and then the worst. */
  incidents: DiagnosedIncident[];
  /** The findings that overlap the window. Causes come in order of harm, and each cause is followed by its symptoms. */
  findings: Finding[];
  /** Early warnings, where nothing has failed yet. */
  warnings: Finding[];
  forecasts: Forecast[];
  omitted: Omissions;
}

/** A diagnosis with the periods behind it, so that the headline and the alerts need not load them again. */
export interface Examination {
  diagnosis: Diagnosis;
  history: History;
  /** The times of the incidents in the whole history, which begins before the window. */
  troubledTimes: TimeRange[];
}

function takeStableSample(
  ledger: LedgerContext,
  during: Selection & { from: number; to: number },
  now: number,
): Promise<Operation[]> {
  const { slices, to } = chooseStableSlices(during, MOST_SLICES);
  return sampleOperations(ledger, { ...during, to }, { slices, each: PER_SLICE }, now);
}

/** Sealed totals are kept for one filter at a time, and a finding's subject may be a second filter. */
function ignoreIfSealed(error: unknown): undefined {
  if (!(error instanceof BadRequestError)) throw error;
}

async function addExamples(
  ledger: LedgerContext,
  selection: Selection,
  finding: Finding,
  { layerHistories }: History,
  { now, rank }: { now: number; rank: number },
): Promise<Finding> {
  const { shownBy } = finding;
  const layer = finding.to === null ? undefined : makeLayer(finding.from, finding.to);
  const during = {
    ...selection,
    ...mapDimensions((dimension) => shownBy[dimension] ?? selection[dimension]),
    layer,
    from: finding.startedAt,
    to: Math.min(finding.endedAt ?? now - EXPORT_DELAY_MS, selection.to ?? Infinity),
  };
  const listed = await queryOperations(
    ledger.store,
    { ...during, from: Math.max(during.from, selection.from ?? 0) },
    { ...validateInput(PARAMETERS.operations, shownBy), limit: EXAMPLES },
    now,
  );
  const describeLayer = (other: Layer): string =>
    formatLayer(layerHistories.find(({ text }) => text === other.text) ?? { ...other, callee: other.to });

  return {
    ...finding,
    examples: listed.operations.map(({ id, scope, environment }) => ({ id, scope, environment })),
    ...RULES[finding.kind].refine?.(finding, await takeStableSample(ledger, during, now), describeLayer),
    ...(await RULES[finding.kind].investigate?.(finding, ledger, during, { now, rank }).catch(ignoreIfSealed)),
  };
}

const isInLayer = (each: Finding | Forecast, { selectedLayer }: History): boolean =>
  !selectedLayer || (each.from === selectedLayer.from && each.to === selectedLayer.to);

const isWarning = ({ kind }: Finding): boolean => WARNING_KINDS.some((warning) => warning === kind);

/** Keeps the worst findings of each kind, and every finding in a watched layer. */
function keepWorst(findings: Finding[], watched: Layer[]): Finding[] {
  const kinds = [...groupBy(findings, ({ kind }) => kind).values()];
  const worst = new Set(kinds.flatMap((own) => own.sort(worstFirst).slice(0, MOST_OF_A_KIND)));
  return findings.filter(
    (each) => worst.has(each) || watched.some(({ from, to }) => each.from === from && each.to === to),
  );
}

function diagnoseWindow(history: History, window: TimeRange): Finding[] {
  const found = diagnose(history, window).filter(
    (each) => each.startedAt < window.to && (each.endedAt ?? Infinity) > window.from && isInLayer(each, history),
  );
  const goesOnAfter =
    history.periods.some(({ t }) => t >= window.to) && found.some(({ endedAt }) => (endedAt ?? Infinity) > window.to);
  if (!goesOnAfter) return found;
  const atEnd = diagnose(cutHistory(history, window.to), window);
  return found.map((finding) => takeFiguresAtEnd(finding, atEnd));
}

/** The `watched` layers and a selected layer are always examined, however many other layers are in worse trouble. */
export async function examineWindow(
  ledger: LedgerContext,
  selection: Selection,
  now: number,
  watched: Layer[] = [],
): Promise<Examination> {
  const { from = -Infinity, to = Infinity, layer } = selection;
  const history = await loadHistory(ledger.store, selection, now, layer ? [layer] : watched);
  const inTotals = diagnoseWindow(history, { from, to });
  const inNames = await diagnoseSlowNames(ledger.store, selection, history, inTotals, now).catch(ignoreIfSealed);
  const found = [...inTotals, ...(inNames ?? [])];
  const shown = keepWorst(found, watched);
  const ids = new Set(shown.map(({ id }) => id));
  const all: Finding[] = [];
  for (const [at, each] of shown.entries()) {
    const finding = { ...each, cause: ids.has(each.cause ?? "") ? each.cause : null };
    const rank = all.filter(({ kind }) => kind === each.kind).length;
    all.push(at < MOST_WITH_EXAMPLES ? await addExamples(ledger, selection, finding, history, { now, rank }) : finding);
  }
  const findings = all.filter((finding) => !isWarning(finding));
  const incidents = findIncidents(history, findings, { from, to });
  const inWindow = incidents.filter((each) => each.from < to && (each.to ?? Infinity) > from);
  return {
    history,
    troubledTimes: incidents.map((each) => ({ from: each.from, to: each.to ?? Infinity })),
    diagnosis: {
      incidents: await addStories(ledger.store, history, inWindow, findings),
      findings,
      warnings: all.filter(isWarning),
      forecasts: forecastQueues(history, to).filter((each) => isInLayer(each, history)),
      omitted: { findings: found.length - shown.length, layers: layer ? 0 : history.unexaminedLayers },
    },
  };
}

export const queryDiagnosis = async (...query: Parameters<typeof examineWindow>): Promise<Diagnosis> =>
  (await examineWindow(...query)).diagnosis;
