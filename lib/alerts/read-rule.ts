// Measures one alert rule. The reading says which limits are broken, and whether a recovery can be trusted.

import { groupBy } from "../collections";
import type { MeasureName } from "../config/alert-names";
import { type AlertRule, COLLECTOR_MEASURES, DEAD_LETTER_MEASURES } from "../config/alerts";
import { type Finding, findLayerAtFault, readSubject } from "../findings/finding";
import { RULES } from "../findings/rules";
import { formatCount, formatDuration, formatLayer, makeAddressReader } from "../format";
import { toLayerParameter } from "../ledger/facts/layer";
import { countJudged, countUnsuccessful } from "../queries/core/figures";
import { queryHealth } from "../queries/core/health";
import { PROVISIONAL_MS } from "../queries/core/horizons";
import { MEASURES } from "../queries/core/measures";
import type { Totals } from "../queries/core/summary";
import { nameLayers } from "../queries/layers/layer-callees";
import { countNeedingDecision } from "../queries/operations/in-flight";
import type { RuleReading } from "./advance";
import { buildPath, checkLimits } from "./breach";
import type { AlertQueries } from "./queries";
import { readDeadLetters } from "./read-dead-letters";
import type { Breach } from "./state";

/** A ratio over fewer operations than this never breaks a rule. */
const FEWEST = 20;
/** After the server starts, senders have this long to send spans again. */
const GRACE_MS = 60_000;
/** Every alert stores the service names around it, up to this many. The names of its cause come first. */
const MOST_NAMES = 100;

type RuleReader = (rule: AlertRule, queries: AlertQueries) => Promise<Omit<RuleReading, "rule">>;

const findCause = (findings: Finding[], around: string[]): Finding | undefined =>
  findings.find(
    (finding) =>
      finding.cause === null &&
      !RULES[finding.kind].onlyAggravates &&
      (finding.to === null || finding.around.some((name) => around.includes(name))),
  );

const scoreTrouble = (name: MeasureName, totals: Totals): number =>
  name === "duplicateEffects" ? totals.duplicateEffects : totals.retries + countUnsuccessful(totals);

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
  const judged = measure.relative ? totals.demand >= FEWEST : !(partial && rule.above === undefined);
  const [watched] = await nameLayers(queries.app.store, window, window.layer ? [window.layer] : []);
  const value = lagMs ? await countNeedingDecision(queries.app.store, window, queries.now) : measure.of(totals);
  const breach = checkLimits(
    watched ? { ...rule, where: { ...rule.where, layer: formatLayer(watched) } } : rule,
    measure,
    judged ? value : null,
    ` over ${formatDuration(window.to - window.from)}`,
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
  const [worst] = (await queries.layers(window)).toSorted(
    (a, b) => scoreTrouble(name, b.totals) - scoreTrouble(name, a.totals),
  );
  const names = worst ? [worst.from ?? [], worst.to, worst.service ?? []].flat() : ["telemetry"];
  const cause = findCause(await queries.findings(rule.where), names);
  const around = [...new Set([...names, ...(cause?.around ?? [])])];
  const { from, to } = window;
  const path = measure.relative
    ? buildPath("/", { ...rule.where, from: from - 10 * 60_000, to: queries.now })
    : buildPath("/operations", { ...rule.where, from, to, ...measure.shownBy });
  const layer = worst ? toLayerParameter(worst) : null;
  return {
    breaches: [
      {
        ...breach,
        path,
        around,
        explains: around,
        layer,
        cause: cause ? { title: cause.title, action: cause.action } : null,
      },
    ],
    doubt,
  };
};

const readFindings: RuleReader = async (rule, queries) => {
  const all = await queries.findings(rule.where, rule.over);
  const wanted = all.filter(({ kind }) => rule.finding?.some((name) => name === kind || name === "any"));
  const related = new Map(
    Array.from(
      groupBy(all, ({ cause, id }) => cause ?? id),
      ([cause, own]) => [
        cause,
        [...new Set(own.flatMap(({ kind, to, around }) => [kind + to, ...around]))].slice(0, MOST_NAMES),
      ],
    ),
  );
  const readAddress = makeAddressReader(wanted.flatMap((finding) => findLayerAtFault(finding) ?? []));
  const breaches = wanted.map((finding): Breach => {
    const { kind, title, startedAt } = finding;
    const atFault = findLayerAtFault(finding);
    const [layer, address] = atFault ? [toLayerParameter(atFault), readAddress(atFault)] : [null, null];
    const { title: diagnosis, action } = all.find(({ id }) => id === finding.cause) ?? finding;
    const around = related.get(finding.cause ?? finding.id) ?? [];
    return {
      subject: [kind, layer, readSubject(finding)].filter(Boolean).join(" "),
      severity: rule.severity ?? finding.severity,
      sentence: `${title}${address ? ` (at ${address})` : ""}.`,
      path: buildPath("/", { ...rule.where, from: startedAt - 5 * 60_000, to: queries.now }),
      around,
      explains: around,
      layer,
      cause: { title: diagnosis, action },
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

export async function readRule(rule: AlertRule, queries: AlertQueries): Promise<RuleReading> {
  const isMeasureAmong = (names: readonly string[]): boolean => names.includes(rule.measure as string);
  const read = rule.finding
    ? readFindings
    : isMeasureAmong(DEAD_LETTER_MEASURES)
      ? readDeadLetters
      : isMeasureAmong(COLLECTOR_MEASURES)
        ? readCollector
        : readLedger;
  return { rule, ...(await read(rule, queries)) };
}
