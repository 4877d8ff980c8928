import assert from "node:assert";
import { groupBy } from "../../lib/collections";
// The ledger as one pass of its pure functions, with no store: what every other answer is compared with.
import { accountOf } from "../../lib/ledger/account";
import { assemble } from "../../lib/ledger/assemble";
import { earlierAttempt } from "../../lib/ledger/attempts";
import { mergeFacts } from "../../lib/ledger/fact";
import { FactReader } from "../../lib/ledger/fact-reader";
import { mergeLetters } from "../../lib/ledger/letters";
import { operationOf } from "../../lib/ledger/operation";
import { post } from "../../lib/ledger/post";
import { DEFAULT_RULES } from "../../lib/ledger/rules";
import { emptyTally } from "../../lib/ledger/tally";
import { Vocabulary } from "../../lib/ledger/vocabulary";
import { lensOn } from "../../lib/queries/lens";
import { summaryOfTally } from "../../lib/queries/summary";
import { Rejections } from "../../lib/spans/errors";
import { requestOfJson } from "../../lib/spans/otlp-json";
import { messages } from "../../lib/spans/protobuf";
import { taken } from "./intake";
import { requestOf, T0 } from "./spans";

export const protobufOf = (spans) => messages.request.encode(requestOfJson(requestOf(spans), new Rejections()));

/** `now` and the times of `resolutions` (by operation id) are milliseconds after T0. */
export function operationsOf(spans, { now = 60_000, resolutions = {}, ...given } = {}) {
  const rules = { ...DEFAULT_RULES, ...given };
  const facts = [];
  new FactReader(new Vocabulary(rules.mapping)).read(taken(protobufOf(spans), rules).packed, 0, {
    take: (fact) => facts.push(fact),
    fail: assert.ifError,
  });
  const traces = new Map(
    [...groupBy(facts, (fact) => fact.traceId)].map(([traceId, own]) => [
      traceId,
      { traceId, facts: mergeFacts([], own), letters: [] },
    ]),
  );
  // Every trace is given all the letters that are addressed to it, again and again until they stop changing.
  for (let changed = true; changed; ) {
    const mail = groupBy(
      [...traces.values()].flatMap((trace) => assemble(trace).letters),
      ({ to }) => to,
    );
    changed = false;
    for (const trace of traces.values()) {
      const letters = mergeLetters([], mail.get(trace.traceId) ?? []) ?? [];
      changed ||= JSON.stringify(letters) !== JSON.stringify(trace.letters);
      trace.letters = letters;
    }
  }
  const shares = [...traces.values()].flatMap((trace) => assemble(trace).shares);
  return [...groupBy(shares, (share) => share.key.text).values()].flatMap((own) => {
    const resolved = resolutions[own[0].key.id];
    const operation = operationOf(
      own,
      resolved && { ...resolved, at: (T0 + resolved.at) * 1000 },
      rules,
      (T0 + now) * 1000,
    );
    return operation ? { operation, account: accountOf(operation, rules.rates, () => 1) } : [];
  });
}

export function summaryOf(operations) {
  const tally = emptyTally(["totals", "times"]);
  for (const { account } of operations) post(account, 1, () => tally);
  return summaryOfTally(lensOn({}), tally);
}

/** Every operation in plain terms, earliest first. `tries` are its attempts' outcomes, and `layers` their count by layer. */
export function accounts(traces, options) {
  const operations = operationsOf(traces.flat(), options).sort((a, b) => a.operation.startedAt - b.operation.startedAt);
  return operations.map((counted) => {
    const { key, verdict, name, tenant, attempts, class: operationClass } = counted.operation;
    const tries = attempts.filter(({ wrapper }) => !wrapper).sort(earlierAttempt);
    const layers = groupBy(tries, ({ layer }) => `${layer.from} > ${layer.to}`);
    return {
      ...summaryOf([counted]),
      ...key,
      name,
      class: operationClass,
      tenant,
      outcome: verdict.outcome,
      tries: tries.map(({ outcome }) => outcome),
      layers: Object.fromEntries([...layers].map(([layer, own]) => [layer, own.length])),
    };
  });
}

/** The one operation that these traces hold. */
export function account(traces, options) {
  const all = accounts(traces, options);
  if (all.length !== 1) throw new Error(`expected one operation, and found ${all.length}: ${all.map(({ id }) => id)}`);
  return all[0];
}
