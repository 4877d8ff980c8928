import { groupBy } from "../collections";
import { formatLayer, plural } from "../format";
import { type Attempt, stated } from "../ledger/attempts";
import { isConsumer } from "../ledger/entries";
import { isAdmitted } from "../ledger/outcomes";
import { effectOf } from "../ledger/work";
import { EXPORT_DELAY_MS } from "../queries/horizons";
import type { Case, Finding } from "./case";

/** `done`: its step took effect. `none` and `deduplicated` are what make a replay harmless. */
export type Effect = Finding<"done" | "uncertain" | "none" | "deduplicated" | "unknown">;

/** One call that the tries made, with its attempts under all of them. */
type Call = Attempt[];

const HARMLESS = /^(?:[\w.]+:)?(?:select|get|mget|hget\w*|exists|find\w*|show|begin|rollback|(?:[\w-]+\.)?connect)\b/i;

function writes(attempt: Attempt): boolean {
  const { method, forwards, name, rpc } = (attempt.caller ?? attempt.outer).fact.shape;
  if (effectOf(attempt)) return true;
  if (forwards) return false;
  return method === null ? rpc || !HARMLESS.test(name) : method !== "GET" && method !== "HEAD";
}

const callsBeneath = (attempts: Attempt[]): Call[] => [
  ...groupBy(
    attempts.flatMap(({ children }) => children.filter((child) => !isConsumer(child))),
    ({ step }) => step,
  ).values(),
];

function deduplicates(call: Call): boolean {
  const keys = call.map((attempt) => stated(attempt, ({ tags }) => tags.idempotencyKey));
  // A key that is made afresh for each delivery protects nothing, and one delivery cannot show which it is.
  const steadyKey =
    keys[0] !== undefined && new Set(keys).size === 1 && new Set(call.map(({ parent }) => parent)).size > 1;
  return steadyKey || call.some((attempt) => effectOf(attempt) === "deduplicated");
}

/** The calls that may write, at any depth. What is beneath one that deduplicates is as safe as it is. */
function writesBeneath(tries: Attempt[]): { exposed: Call[]; guarded: Call[]; seen: Attempt[] } {
  const calls = tries.length ? callsBeneath(tries) : [];
  const found = { exposed: [] as Call[], guarded: [] as Call[] };
  for (const call of calls) {
    const guarded = deduplicates(call);
    if (call.some(writes)) found[guarded ? "guarded" : "exposed"].push(call);
    if (!guarded) for (const deeper of callsBeneath(call)) calls.push(deeper);
  }
  return { ...found, seen: [...tries, ...calls.flat()] };
}

const nameOf = ([first]: Call): string => `${formatLayer((first as Attempt).layer)} ${first?.outer.fact.shape.name}`;
const has = (call: Call, ...outcomes: Attempt["outcome"][]): boolean =>
  call.some(({ outcome }) => outcomes.includes(outcome));
const committed = (call: Call): boolean => call.some((attempt) => effectOf(attempt) !== null);
const found = (answer: Effect["answer"], evidence: string): Effect => ({ answer, evidence });

function done({ own: { tries } }: Case, { exposed }: ReturnType<typeof writesBeneath>): Effect | undefined {
  const won = tries.findIndex(({ outcome }) => outcome === "succeeded");
  if (won >= 0) return found("done", `Try ${won + 1} of ${tries.length} at handling it succeeded.`);
  if (committed(tries)) return found("done", "A try at handling it states that its effect was committed.");
  // Its only write went through, and just the answer was lost.
  const [only, ...more] = exposed.filter(([first]) => tries.includes(first?.parent as Attempt));
  return only && more.length === 0 && committed(only) && !has(only, "succeeded")
    ? found("done", `${nameOf(only)} committed its effect, although its caller saw a failure.`)
    : undefined;
}

/** Why a span that is missing might still exist, if it might. */
function blindSpot({ letter, own: { tries }, complete, now }: Case, seen: Attempt[]): string | undefined {
  const sides = seen.flatMap((attempt) => attempt.sides);
  const partial = sides.find(({ fact }) => fact.shape.weight !== null || !complete.service(fact.shape.service));
  if (partial?.fact.shape.weight) return `the spans of ${partial.fact.shape.service} are sampled`;
  if (partial) return `${partial.fact.shape.service} is not declared complete under sources in the configuration`;
  if (tries.length < (letter.attempts ?? 0))
    return `only ${tries.length} of its ${letter.attempts} deliveries have spans`;
  const times = tries.length ? tries.map(({ outer }) => outer.fact.end / 1000) : [letter.deadAt];
  if (times.some((time) => Math.abs(now - time) < EXPORT_DELAY_MS)) return "its last spans may still be on their way";
  return times.every(complete.around) ? undefined : "spans were being refused or counted again at the time";
}

function ofUnseen(subject: Case): Effect {
  const { letter, joined, own, kind, complete } = subject;
  const undelivered = letter.brokerReason === "maxlen" || kind === "expiry";
  if (kind === "timeout") return found("uncertain", "It timed out, and no span shows whether the work went on.");
  if (!joined) return found("unknown", "No operation in the ledger has its operation id, message id or trace.");
  if (own.ambiguous) return found("unknown", "Several deliveries in its operation could be this message.");
  return undelivered && complete.service(null) && !blindSpot(subject, [])
    ? found("none", "The broker dropped it undelivered, and no consumer has a span for it.")
    : found("unknown", "Its operation has no span of this message being handled.");
}

function risk({ own: { tries, others }, letter, joined, kind }: Case, exposed: Call[]): Effect | undefined {
  const landed = exposed.find((call) => committed(call) || has(call, "succeeded", "abandoned"));
  if (landed)
    return found(
      "uncertain",
      `${nameOf(landed)} went through although the message failed, and a replay would repeat it.`,
    );
  const resolution = joined?.operation.resolution;
  const ruledOut = resolution?.outcome === "failed" && tries.every(({ outer }) => outer.fact.end <= resolution.at);
  const lost = ruledOut ? undefined : [...exposed, tries].find((call) => has(call, "uncertain"));
  if (lost && (lost !== tries || !tries.every(({ children }) => children.length > 0)))
    return found("uncertain", `${nameOf(lost)} timed out or was cut off, and nothing shows how it ended.`);
  if (kind === "timeout" && !ruledOut && tries.every(({ children }) => children.length === 0))
    return found("uncertain", "It timed out, and no span shows what it was waiting for.");
  const reached = letter.format === "kafka" ? others.find(({ outcome }) => isAdmitted(outcome)) : undefined;
  return reached && found("uncertain", `A replay also reaches ${reached.layer.to}, which has had this record already.`);
}

/** Did an earlier try already take effect, and would another do harm? */
export function effectOfTries(subject: Case): Effect {
  const { letter, own, joined, deduplicating } = subject;
  const { tries } = own;
  const beneath = writesBeneath(tries);
  const finished = done(subject, beneath);
  if (finished) return finished;
  const inDoubt = [...beneath.exposed, tries].some((call) => has(call, "uncertain"));
  if (inDoubt && joined?.operation.resolution?.outcome === "completed")
    return found("done", "An operator checked its uncertain write, and recorded that it took effect.");
  if (deduplicating)
    return found("deduplicated", `The configuration says that the consumers of ${letter.origin} deduplicate.`);
  if (letter.sent && tries.length <= letter.sent.deliveries) {
    const how = {
      sending: "is being replayed",
      sent: "was replayed",
      doubt: "may have been replayed",
      copy: "has a copy that was replayed",
    };
    return found("uncertain", `It ${how[letter.sent.state]}, and no span shows that delivery yet.`);
  }
  if (tries.length === 0) return ofUnseen(subject);
  const risky = risk(subject, beneath.exposed);
  if (risky) return risky;

  const blind = blindSpot(subject, beneath.seen);
  if (blind) return found("unknown", `No span shows an effect, but ${blind}.`);
  const [guarded] = beneath.guarded;
  return guarded
    ? found("deduplicated", `${nameOf(guarded)} deduplicates, and nothing else was written.`)
    : found(
        "none",
        `Nothing was written in ${plural(tries.length, "try", "tries")}, and every service that took part reports all its spans.`,
      );
}
