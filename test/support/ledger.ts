// Runs the ledger's pure functions over spans, with no store. Tests compare every other answer with these results.

import assert from "node:assert";
import { groupBy } from "../../lib/collections";
import { assemble } from "../../lib/ledger/assembly/assemble";
import { mergeLinkMessages } from "../../lib/ledger/assembly/link-messages";
import { mergeFacts } from "../../lib/ledger/facts/fact";
import { FactReader } from "../../lib/ledger/facts/fact-reader";
import { Vocabulary } from "../../lib/ledger/facts/vocabulary";
import { buildAccount } from "../../lib/ledger/measures/account";
import { aggregate } from "../../lib/ledger/measures/aggregate";
import { emptyAggregates } from "../../lib/ledger/measures/aggregates";
import { earlierAttempt } from "../../lib/ledger/rules/attempts";
import { DEFAULT_RULES } from "../../lib/ledger/rules/counting-rules";
import { buildOperation } from "../../lib/ledger/rules/operation";
import { makeLayerView } from "../../lib/queries/core/layer-view";
import { summarise } from "../../lib/queries/core/summary";
import { Rejections } from "../../lib/spans/errors";
import { readJsonRequest } from "../../lib/spans/otlp-json";
import { messages } from "../../lib/spans/protobuf";
import { runIntake } from "./intake";
import { T0, toRequest } from "./spans";

export const toProtobuf = (spans) => messages.request.encode(readJsonRequest(toRequest(spans), new Rejections()));

/** `spans` may be protobuf. `now` and the times of `resolutions` (by operation id) are milliseconds after T0. */
export function buildOperations(spans, { now = 60_000, resolutions = {}, ...overrides } = {}) {
  const rules = { ...DEFAULT_RULES, ...overrides };
  const facts = [];
  new FactReader(new Vocabulary(rules.mapping)).read(
    runIntake(Buffer.isBuffer(spans) ? spans : toProtobuf(spans), rules).packed,
    0,
    {
      take: (fact) => facts.push(fact),
      fail: assert.ifError,
    },
  );
  const traces = new Map(
    [...groupBy(facts, (fact) => fact.traceId)].map(([traceId, own]) => [
      traceId,
      { traceId, facts: mergeFacts([], own), linkMessages: [] },
    ]),
  );
  // Every trace is overrides all the letters that are addressed to it, again and again until they stop changing.
  for (let changed = true; changed; ) {
    const linkMessagesByRecipient = groupBy(
      [...traces.values()].flatMap((trace) => assemble(trace).linkMessages),
      ({ to }) => to,
    );
    changed = false;
    for (const trace of traces.values()) {
      const linkMessages = mergeLinkMessages([], linkMessagesByRecipient.get(trace.traceId) ?? []) ?? [];
      changed ||= JSON.stringify(linkMessages) !== JSON.stringify(trace.linkMessages);
      trace.linkMessages = linkMessages;
    }
  }
  const shares = [...traces.values()].flatMap((trace) => assemble(trace).shares);
  return [...groupBy(shares, (share) => share.key.text).values()].flatMap((own) => {
    const resolved = resolutions[own[0].key.id];
    const operation = buildOperation(
      own,
      resolved && { ...resolved, at: (T0 + resolved.at) * 1000 },
      rules,
      (T0 + now) * 1000,
    );
    return operation ? { operation, account: buildAccount(operation, rules.rates, () => 1) } : [];
  });
}

export function summariseOperations(operations) {
  const aggregates = emptyAggregates(["totals", "times"]);
  for (const { account } of operations) aggregate(account, 1, () => aggregates);
  return summarise(makeLayerView({}), aggregates);
}

/**
 * Describes every operation, earliest first. `tries` lists the outcomes of its attempts, and `layers` counts its
 * attempts by layer.
 */
export function accounts(traces, options) {
  const operations = buildOperations(traces.flat(), options)
    .filter(({ operation }) => !operation.background)
    .sort((a, b) => a.operation.startedAt - b.operation.startedAt);
  return operations.map((counted) => {
    const { key, decision, name, attempts, dimensions } = counted.operation;
    const { tenant, class: operationClass } = dimensions;
    const tries = attempts.filter(({ wrapper }) => !wrapper).sort(earlierAttempt);
    const layers = groupBy(tries, ({ layer }) => `${layer.from} > ${layer.to}`);
    return {
      ...summariseOperations([counted]),
      ...key,
      name,
      class: operationClass,
      tenant,
      outcome: decision.outcome,
      tries: tries.map(({ outcome }) => outcome),
      layers: Object.fromEntries([...layers].map(([layer, own]) => [layer, own.length])),
    };
  });
}

/** Describes each run of background work as its kind, its name and its outcome. */
export const backgroundRuns = (traces) =>
  buildOperations(traces.flat()).flatMap(({ operation: { background, name, decision } }) =>
    background ? [[background, name, decision.outcome]] : [],
  );

/** Describes the only operation in these traces, and throws if there is not exactly one. */
export function account(traces, options) {
  const all = accounts(traces, options);
  if (all.length !== 1) throw new Error(`expected one operation, and found ${all.length}: ${all.map(({ id }) => id)}`);
  return all[0];
}
