// Measures one alert rule. The reading says which limits are broken, and whether a recovery can be trusted.

import type { MeasureName } from "../config/alert-names";
import { type AlertRule, COLLECTOR_MEASURES, DEAD_LETTER_MEASURES, FORWARD_MEASURES } from "../config/alerts";
import { type Finding, findLayerAtFault, readSubject } from "../findings/finding";
import { RULES } from "../findings/rules";
import { formatCount, formatDuration, formatLayer, makeAddressReader } from "../format";
import { toLayerParameter } from "../ledger/facts/layer";
import { countArrived } from "../queries/core/estimates";
import { countJudged } from "../queries/core/figures";
import { queryHealth } from "../queries/core/health";
import { PROVISIONAL_MS } from "../queries/core/horizons";
import { labelEstimate, MEASURES } from "../queries/core/measures";
import { nameLayers } from "../queries/layers/layer-callees";
import { countNeedingDecision } from "../queries/operations/in-flight";
import type { RuleReading } from "./advance";
import { buildPath, checkLimits } from "./breach";
import { type CauseGroup, groupByCause } from "./cause";
import type { AlertQueries } from "./queries";
import { readDeadLetters } from "./read-dead-letters";
import { readForwarding } from "./read-forwarding";
import { readUsefulDrop } from "./read-useful-drop";
import type { Breach } from "./state";

/** A ratio over fewer operations than this never breaks a rule. */
const FEWEST = 20;
/** After the server starts, senders have this long to send spans again. */
const GRACE_MS = 60_000;

type RuleReader = (rule: AlertRule, queries: AlertQueries) => Promise<Omit<RuleReading, "rule">>;

/** A cause that has ended still counts while one of its symptoms goes on. */
const findCause = (findings: Finding[], around: string[]): Finding | undefined =>
  findings.find(
    (finding) =>
      finding.cause === null &&
      findings.some(({ id, cause, endedAt }) => endedAt === null && (cause ?? id) === finding.id) &&
      !RULES[finding.kind].onlyAggravates &&
      (finding.to === null || finding.around.some((name) => around.includes(name))),
  );

const readLedger: RuleReader = async (rule, queries) => {
  const name = rule.measure as MeasureName;
  const measure = MEASURES[name];
  // Most operations that have just become uncertain settle by themselves, so this measure looks at an earlier window.
  const lagMs = name === "uncertain" ? PROVISIONAL_MS : 0;
  const window = await queries.resolveWindow(rule, lagMs);
  const totals = await queries.summary(window);
  // A count is too low if an import has cut its window short, or if the window began before any span arrived.
  const partial =
    window.to - window.from < rule.over || queries.now - queries.watchingSince < Math.min(rule.over, GRACE_MS);
  const judged = measure.relative ? countArrived(totals) >= FEWEST : !(partial && rule.above === undefined);
  const [watched] = await nameLayers(queries.app.store, window, window.layer ? [window.layer] : []);
  const value = lagMs ? await countNeedingDecision(queries.app.store, window, queries.now) : measure.of(totals);
  const breach = checkLimits(
    watched ? { ...rule, where: { ...rule.where, layer: formatLayer(watched) } } : rule,
    measure,
    judged ? value : null,
    ` over ${formatDuration(window.to - window.from)}${labelEstimate(measure, value, totals)}`,
  );
  const loss = await queries.loss();
  // When every operation is queued there is no useful share, and that is not a recovery.
  const isShareUnknown = name === "usefulShare" && countJudged(totals) === 0;
  const doubt: RuleReading["doubt"] = ({ layer }) =>
    loss(layer) ??
    (!judged || totals.demand === 0
      ? "too few operations are arriving to tell"
      : isShareUnknown
        ? "no operation has succeeded or failed"
        : null);
  if (!breach) return { breaches: [], doubt };
  const { layer, names } = await queries.findTroubledLayer(window, name);
  const findings = (await queries.examine(rule.where))?.diagnosis.findings ?? [];
  const cause = findCause(findings, names);
  const around = [...new Set([...names, ...(cause?.around ?? [])])];
  const { from, to } = window;
  const path = measure.relative
    ? buildPath("/", { ...rule.where, from: from - 10 * 60_000, to: queries.now })
    : buildPath("/operations", { ...rule.where, from, to, ...measure.shownBy });
  return {
    breaches: [
      {
        ...breach,
        path,
        around,
        explains: around,
        layer,
        cause: groupByCause(findings).get(cause?.id ?? "")?.cause ?? null,
      },
    ],
    doubt,
  };
};

const readFindings: RuleReader = async (rule, queries) => {
  const all = (await queries.examine(rule.where, rule.over))?.diagnosis.findings ?? [];
  const wanted = all.filter(
    ({ kind, endedAt }) => endedAt === null && rule.finding?.some((name) => name === kind || name === "any"),
  );
  const groups = groupByCause(all);
  const readAddress = makeAddressReader(wanted.flatMap((finding) => findLayerAtFault(finding) ?? []));
  const breaches = wanted.map((finding): Breach => {
    const { kind, title, startedAt } = finding;
    const atFault = findLayerAtFault(finding);
    const [layer, address] = atFault ? [toLayerParameter(atFault), readAddress(atFault)] : [null, null];
    const { cause, around } = groups.get(finding.cause ?? finding.id) as CauseGroup;
    return {
      subject: [kind, layer, readSubject(finding)].filter(Boolean).join(" "),
      severity: rule.severity ?? finding.severity,
      sentence: `${title}${address ? ` (at ${address})` : ""}.`,
      path: buildPath("/", { ...rule.where, from: startedAt - 5 * 60_000, to: queries.now }),
      around,
      explains: around,
      layer,
      cause,
      startedAt: cause.startedAt,
    };
  });
  const loss = await queries.loss();
  return { breaches, doubt: ({ layer }) => loss(layer) };
};

const readCollector: RuleReader = async (rule, queries) => {
  const { now, watchingSince, app } = queries;
  const lastReceivedAt = await queries.lastReceivedAt();
  const waiting =
    rule.measure === "silenceMs" &&
    lastReceivedAt < watchingSince &&
    now - watchingSince < Math.min(rule.above ?? 0, GRACE_MS);
  const breach =
    rule.measure === "backlog"
      ? checkLimits(
          rule,
          { words: "The number of spans that wait to be counted", format: formatCount },
          (await queryHealth(app.store, now)).backlog,
        )
      : checkLimits(
          rule,
          { words: "The time since any span arrived", format: formatDuration },
          lastReceivedAt && !waiting ? now - lastReceivedAt : null,
        );
  return {
    breaches: breach ? [{ ...breach, path: "/coverage", around: ["telemetry"], explains: ["telemetry"] }] : [],
    doubt: () => (waiting ? "no spans are arriving" : null),
  };
};

function chooseReader({ finding, measure }: AlertRule): RuleReader {
  const isMeasureAmong = (names: readonly string[]): boolean => names.includes(measure as string);
  if (finding) return readFindings;
  if (measure === "usefulDrop") return readUsefulDrop;
  if (isMeasureAmong(DEAD_LETTER_MEASURES)) return readDeadLetters;
  if (isMeasureAmong(FORWARD_MEASURES)) return readForwarding;
  return isMeasureAmong(COLLECTOR_MEASURES) ? readCollector : readLedger;
}

export async function readRule(rule: AlertRule, queries: AlertQueries): Promise<RuleReading> {
  return { rule, ...(await chooseReader(rule)(rule, queries)) };
}
