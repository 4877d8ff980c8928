import { groupBy } from "../collections";
import { type Finding, KINDS, SEVERITIES, type Sign } from "./finding";
import type { History, Track } from "./history";
import { type Cohort, endOf, total } from "./moments";
import { RULES } from "./rules";
import { LULL_MS } from "./spells";

/** These are harm in themselves, and are never folded under something else. */
const STANDALONE: Finding["kind"][] = ["duplicate_effects", "key_conflict", "slow_calls"];
const CRITICAL_SHARE = 0.2;

/** For each layer, the names of all that it is joined to by calls. A consumer is taken to be joined to every queue. */
function surroundingsOf(tracks: Track[]): Map<number, Set<string>> {
  const groups = new Map<string, Set<string>>();
  const queues = tracks.filter(({ moments }) => moments.some(({ flow }) => flow.dequeued > 0)).map(({ to }) => to);
  for (const { from, to, service, fed } of tracks) {
    const names = [from ?? [], to, service ?? [], fed ? queues : []].flat();
    const joined = new Set(names.flatMap((name) => [name, ...(groups.get(name) ?? [])]));
    for (const name of joined) groups.set(name, joined);
  }
  return new Map(tracks.map(({ term, to }) => [term, groups.get(to) as Set<string>]));
}

type Placed = Sign & { kind: Finding["kind"]; track: Track | undefined; around: Set<string> | undefined };

const together = (a: Placed, b: Placed): boolean =>
  a.startedAt < b.endedAt + LULL_MS &&
  b.startedAt < a.endedAt + LULL_MS &&
  (a.around ?? b.around) === (b.around ?? a.around);

/** One lies on the way to the other, so that the same fault shows in both. */
function inLine(a: Track | undefined, b: Track | undefined, tracks: Track[]): boolean {
  const leadsTo = (outer: Track, inner: Track): boolean => {
    const reached = new Set([outer]);
    for (const each of reached)
      for (const next of tracks) if (next.from === (each.service ?? each.to)) reached.add(next);
    return reached.has(inner);
  };
  return !a || !b || a.from === null || b.from === null || (a !== b && (leadsTo(a, b) || leadsTo(b, a)));
}

function strongest(signs: Placed[], tracks: Track[]): Placed[] {
  const kept: Placed[] = [];
  for (const sign of signs.toSorted((a, b) => (b.strength ?? 0) - (a.strength ?? 0) || 0)) {
    const echo =
      sign.strength !== undefined &&
      kept.some(
        (other) => other.track !== sign.track && together(sign, other) && inLine(sign.track, other.track, tracks),
      );
    if (!echo) kept.push(sign);
  }
  return kept;
}

function weigh(
  { kind, track, startedAt, endedAt, evidence }: Placed,
  history: History,
): Pick<Finding, "harm" | "severity"> {
  if (STANDALONE.includes(kind))
    return {
      harm: Number(evidence.duplicateEffects ?? evidence.conflicts ?? 0),
      severity: kind === "slow_calls" ? "info" : "critical",
    };
  const during = ((track ?? history).moments as Cohort[]).filter(({ t }) => t >= startedAt && t < endedAt);
  const demand = total(during, ({ totals }) => totals.demand);
  const harm = demand - total(during, ({ totals }) => totals.outcomes.useful + totals.outcomes.superseded);
  return {
    harm,
    severity: harm > CRITICAL_SHARE * demand ? "critical" : harm > 0 || kind !== "demand_surge" ? "warning" : "info",
  };
}

/** Causes come in order of harm, each followed by its symptoms. */
export function diagnose(history: History): Finding[] {
  const { tracks, moments, live } = history;
  const surroundings = surroundingsOf(tracks);
  const signs = Object.entries(RULES).flatMap(([kind, rule]) =>
    strongest(
      rule(history).map((sign) => ({
        ...sign,
        kind: kind as Finding["kind"],
        track: tracks.find(({ term }) => term === sign.layer),
        around: surroundings.get(sign.layer ?? 0),
      })),
      tracks,
    ),
  );
  const idOf = ({ kind, track, startedAt, evidence }: Placed): string =>
    JSON.stringify([kind, track?.text, evidence.error ?? evidence.class ?? evidence.tenant, startedAt]);
  const rankOf = ({ kind }: Placed): number => KINDS.indexOf(kind as (typeof KINDS)[number]);
  const causes = new Map<Placed, Placed | undefined>();
  for (const sign of signs.sort((a, b) => rankOf(a) - rankOf(b) || a.startedAt - b.startedAt)) {
    const explains = ([other, above]: [Placed, Placed | undefined]): boolean =>
      !above &&
      !STANDALONE.includes(other.kind) &&
      other.kind !== sign.kind &&
      together(sign, other) &&
      other.startedAt <= sign.startedAt + 4 * LULL_MS;
    causes.set(sign, STANDALONE.includes(sign.kind) ? undefined : [...causes].find(explains)?.[0]);
  }

  const last = moments.at(-1);
  const findings = signs.map((sign): Finding => {
    const { kind, track, startedAt, endedAt, title, action, evidence, shownBy } = sign;
    const cause = causes.get(sign);
    const lasts = live && last !== undefined && endOf(last) - endedAt < Math.max(LULL_MS, 1000 * last.seconds);
    const place = { from: track?.from ?? null, to: track?.to ?? null, around: [...(sign.around ?? [])].sort() };
    return {
      id: idOf(sign),
      kind,
      ...weigh(sign, history),
      ...place,
      startedAt,
      endedAt: lasts ? null : endedAt,
      title,
      action,
      evidence,
      shownBy,
      cause: cause ? idOf(cause) : null,
      examples: [],
    };
  });
  const order = (a: Finding, b: Finding): number =>
    Number(b.endedAt === null) - Number(a.endedAt === null) ||
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    b.harm - a.harm;
  const symptoms = groupBy(findings, ({ cause }) => cause);
  return (symptoms.get(null) ?? []).sort(order).flatMap((cause) => [cause, ...(symptoms.get(cause.id) ?? [])]);
}
