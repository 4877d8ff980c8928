// Two suites that measure accuracy, not speed: how soon a fault is named, and how close the what-if model comes.
import { setTimeout } from "node:timers/promises";
import { runScenario } from "../demo/run";
import type { RetryPolicy, Scenario } from "../demo/scenario";
import { SCENARIOS, type ScenarioName } from "../demo/scenarios";
import { sum } from "../lib/collections";
import type { Diagnosis } from "../lib/findings/findings";
import { formatShare } from "../lib/format";
import type { PolicyChanges } from "../lib/model/changes";
import type { AnswerTo } from "../lib/requests";
import { Random } from "../test/support/random";
import { type BenchOptions, withProduct } from "./measure";

const WATCHED_SECONDS = 45;

/** Reports which finding leads the overview in each demo scenario, and how long after the fault begins. */
export async function naming({ only }: BenchOptions): Promise<void> {
  const names = (Object.keys(SCENARIOS) as ScenarioName[]).filter((name) => only.length === 0 || only.includes(name));
  const rows = await Promise.all(
    names.map((name) =>
      withProduct(async (product) => {
        const onset = Date.now() + 1000 * SCENARIOS[name].fault.from;
        const stopping = new AbortController();
        const running = runScenario(SCENARIOS[name], product.otlpHttp, stopping.signal);
        const seen: string[] = [];
        for (let last = ""; Date.now() < onset + 1000 * WATCHED_SECONDS; await setTimeout(1000)) {
          const kind = (await product.get<Diagnosis>("/api/findings")).findings[0]?.kind ?? "";
          if (kind !== last) seen.push(`${kind || "none"} at ${Math.round((Date.now() - onset) / 1000)} s`);
          last = kind;
        }
        stopping.abort();
        await running;
        return [name, seen.join(", then ") || "none"];
      }),
    ),
  );
  console.table(Object.fromEntries(rows));
}

const RUN_MS = 30_000;
const CONCURRENT_PAIRS = 2;

function drawPolicy(random: Random): RetryPolicy {
  return {
    name: "drawn",
    attempts: 1 + random.below(4),
    timeoutMs: 250 + random.below(1000),
    backoffMs: 20 + random.below(200),
    jitter: random.chance(0.5),
    budget: random.pick([undefined, undefined, 0.1, 0.3]),
  };
}

function drawScenario(random: Random): Scenario {
  const [demand, workers] = [20 + random.below(40), 3 + random.below(6)];
  const utilisation = 0.5 + 0.4 * random.next();
  const fault = random.pick([
    { slowdown: 2 + 4 * random.next() },
    { slowdown: 1.3 + random.next() },
    { errors: 0.2 + 0.6 * random.next() },
  ]);
  const payments = {
    name: "payments",
    workers,
    workMs: (1000 * utilisation * workers) / demand,
    queueLimit: random.pick([10, 40, 200]),
    dropsExpired: random.chance(0.5),
    fault,
  };
  return {
    about: "",
    demand,
    deadlineMs: 1500 + random.below(2000),
    entry: { to: "payments", policy: drawPolicy(random) },
    services: [payments],
    fault: { from: 6, to: 9 + random.below(10) },
  };
}

const toPolicyChanges = ({ entry: { policy }, services: [service] }: Scenario): PolicyChanges => ({
  layers: [
    {
      attempts: policy.attempts,
      budget: policy.budget ?? null,
      backoffMs: policy.backoffMs,
      jitter: policy.jitter ? "full" : "none",
      timeoutMs: policy.timeoutMs,
      workers: service?.workers,
      queueLimit: service?.queueLimit,
      dropsExpired: service?.dropsExpired,
    },
  ],
});

/**
 * Runs a scenario on real services. Returns the measured useful share, and the modelled shares without and with
 * `changes`.
 */
function runTrial(
  scenario: Scenario,
  changes?: PolicyChanges,
): Promise<Record<"measured" | "asItWas" | "changed", number>> {
  return withProduct(async (product) => {
    const to = Date.now() + RUN_MS;
    await runScenario(scenario, product.otlpHttp, AbortSignal.timeout(RUN_MS));
    await setTimeout(Math.max(0, to + 7000 - Date.now()));
    await product.settled();
    const response = await fetch(`${product.dashboard}/api/what-if`, {
      method: "POST",
      body: JSON.stringify({ to, changes }),
    });
    const { model, measured, asItWas, changed } = (await response.json()) as AnswerTo<"whatIf">;
    const computeUsefulShare = ({ useful }: { useful: number[] }): number => sum(useful) / sum(model.demand);
    return {
      measured: computeUsefulShare(measured),
      asItWas: computeUsefulShare(asItWas),
      changed: changed ? computeUsefulShare(changed) : Number.NaN,
    };
  });
}

/**
 * Seeds the model from one random run, and asks the model what another policy and capacity would do. A second real run
 * with that policy and capacity shows how far off the model was.
 */
export async function model({ seed }: BenchOptions): Promise<void> {
  const computeRelativeError = (modelled: number, measured: number): number => Math.abs(modelled - measured) / measured;
  const runPair = async (random: Random): Promise<number[]> => {
    const first = drawScenario(random);
    const services = first.services.map((service) => ({
      ...service,
      workers: service.workers + random.below(3),
      queueLimit: random.pick([10, 40, 200]),
      dropsExpired: random.chance(0.5),
    }));
    const second = { ...first, services, entry: { to: "payments", policy: drawPolicy(random) } };
    const [before, after] = await Promise.all([runTrial(first, toPolicyChanges(second)), runTrial(second)]);
    return [
      before.measured,
      before.asItWas,
      computeRelativeError(before.asItWas, before.measured),
      after.measured,
      before.changed,
      computeRelativeError(before.changed, after.measured),
    ];
  };
  const rows: number[][] = [];
  while (rows.length < 12)
    rows.push(
      ...(await Promise.all(
        Array.from({ length: CONCURRENT_PAIRS }, (_, at) => runPair(new Random(100 * seed + rows.length + at))),
      )),
    );
  const columns = ["measured", "modelled", "error", "changed: measured", "changed: modelled", "changed: error"];
  console.table(rows.map((row) => Object.fromEntries(row.map((share, at) => [columns[at], formatShare(share)]))));
  for (const at of [2, 5]) {
    // A model that cannot reproduce the first run gives no prediction, and so has no error in the second.
    const errors = rows.map((row) => row[at] as number).filter((error) => !Number.isNaN(error));
    console.log(
      `${columns[at]}: mean ${formatShare(sum(errors) / errors.length)}, worst ${formatShare(Math.max(...errors))}, in ${errors.length} of ${rows.length} pairs`,
    );
  }
}
