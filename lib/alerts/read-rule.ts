import { groupBy } from "../collections";
import type { MeasureName } from "../config/alert-names";
import { type AlertRule, COLLECTOR_MEASURES, DEAD_LETTER_MEASURES } from "../config/alerts";
import type { Finding } from "../findings/finding";
import { readSubject } from "../findings/finding";
import { RULES } from "../findings/rules";
import { formatCount, formatDuration } from "../format";
import { toLayerParameter } from "../ledger/facts/layer";
import { countJudged, countUnsuccessful } from "../queries/core/figures";
import { queryHealth } from "../queries/core/health";
import { MEASURES } from "../queries/core/measures";
import type { Totals } from "../queries/core/summary";
import type { RuleReading } from "./advance";
import { buildPath, checkLimits } from "./breach";
import type { AlertQueries } from "./queries";
import { readDeadLetters } from "./read-dead-letters";
import type { Breach } from "./state";

/** A ratio of fewer operations than this breaks no rule. */
const FEWEST = 20;
/** After a start, senders have this long to be heard from again. */
const GRACE_MS = 60_000;
/** Every alert stores the names around it. Those of its cause come first. */
const MOST_NAMES = 100;

type Read = (rule: AlertRule, queries: AlertQueries) => Promise<Omit<RuleReading, "rule">>;

const causeOf = (findings: Finding[], around: string[]): Finding | undefined =>
  findings.find(
    (finding) =>
      finding.cause === null &&
      !RULES[finding.kind].onlyAggravates &&
      (finding.to === null || finding.around.some((name) => around.includes(name))),
  );

const troubleIn = (name: MeasureName, totals: Totals): number =>
  name === "duplicateEffects" ? totals.duplicateEffects : totals.retries + countUnsuccessful(totals);

const readLedger: Read = async (rule, queries) => {
  const name = rule.measure as MeasureName;
  const measure = MEASURES[name];
  const window = await queries.windowOf(rule);
  const totals = await queries.summary(window);
  // A count over a window that an import has cut short, or that began before any span came, is too low.
  const partial =
    window.to - window.from < rule.over || queries.now - queries.watchingSince < Math.min(rule.over, GRACE_MS);
  const judged = measure.relative ? totals.demand >= FEWEST : !(partial && rule.above === undefined);
  const breach = checkLimits(
    rule,
    measure,
    judged ? measure.of(totals) : null,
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
    (a, b) => troubleIn(name, b.totals) - troubleIn(name, a.totals),
  );
  const names = worst ? [worst.from ?? [], worst.to, worst.service ?? []].flat() : ["telemetry"];
  const cause = causeOf(await queries.findings(rule.where), names);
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

const readFindings: Read = async (rule, queries) => {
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
  const breaches = wanted.map((finding): Breach => {
    const { kind, from, to, title, startedAt } = finding;
    const layer = to === null ? null : toLayerParameter({ from, to });
    const { title: diagnosis, action } = all.find(({ id }) => id === finding.cause) ?? finding;
    const around = related.get(finding.cause ?? finding.id) ?? [];
    return {
      subject: [kind, layer, readSubject(finding)].filter(Boolean).join(" "),
      severity: rule.severity ?? finding.severity,
      sentence: `${title}.`,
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

const readCollector: Read = async (rule, queries) => {
  const { now, watchingSince, app } = queries;
  const heardAt = await queries.heardAt();
  const waiting =
    rule.measure === "silenceMs" &&
    heardAt < watchingSince &&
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
          heardAt && !waiting ? now - heardAt : null,
        );
  return {
    breaches: breach ? [{ ...breach, path: "/coverage", around: ["telemetry"], explains: ["telemetry"] }] : [],
    doubt: () => (waiting ? "no spans are arriving" : null),
  };
};

export async function readRule(rule: AlertRule, queries: AlertQueries): Promise<RuleReading> {
  const among = (names: readonly string[]): boolean => names.includes(rule.measure as string);
  const read = rule.finding
    ? readFindings
    : among(DEAD_LETTER_MEASURES)
      ? readDeadLetters
      : among(COLLECTOR_MEASURES)
        ? readCollector
        : readLedger;
  return { rule, ...(await read(rule, queries)) };
}
