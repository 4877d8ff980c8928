import { setTimeout } from "node:timers/promises";
import { ROOT_CONTEXT, SpanKind } from "@opentelemetry/api";
import { RetryingCaller } from "./caller";
import type { GroundTruth } from "./ground-truth";
import { orderAttributes, RunContext } from "./run-context";
import { RunningService } from "./running-service";
import type { Scenario } from "./scenario";
import { endSpan, now, Telemetry } from "./telemetry";

const TENANTS = ["acme", "acme", "acme", "globex", "initech"];
const KINDS = [
  { name: "checkout", class: "interactive" },
  { name: "checkout", class: "interactive" },
  { name: "renew subscription", class: "batch" },
];

const pick = <T>(items: T[]): T => items[Math.floor(Math.random() * items.length)] as T;

/**
 * Runs a scenario, and exports its spans to an OTLP/HTTP endpoint. When `stopped` aborts, it lets the calls in progress
 * finish, and returns what the services counted themselves.
 */
export async function runScenario(scenario: Scenario, endpoint: string, stopped: AbortSignal): Promise<GroundTruth> {
  const run = new RunContext(scenario, endpoint);
  const services = scenario.services.map((service) => new RunningService(run, service));
  await Promise.all(services.map((service) => service.start()));
  const telemetry = new Telemetry("storefront", endpoint);
  const caller = new RetryingCaller(run, telemetry, scenario.entry);
  const queued = run.findService(scenario.entry.to).queue !== undefined;

  async function placeOrder(number: number): Promise<void> {
    const order = {
      id: `order-${10_000 + number}`,
      ...pick(KINDS),
      tenant: pick(TENANTS),
      deadline: now() + scenario.deadlineMs,
    };
    const span = telemetry.start(order.name, SpanKind.INTERNAL, ROOT_CONTEXT, orderAttributes(order));
    const done = await caller.send(span, order);
    if (endSpan(span, !done) <= order.deadline && done && !queued) run.truth.useful++;
  }

  // The load is open-loop: orders arrive at the same rate however slow the services are.
  for (let next = run.seconds; !stopped.aborted; next += (0.5 + Math.random()) / scenario.demand) {
    await setTimeout(Math.max(0, 1000 * (next - run.seconds)));
    run.track(placeOrder(run.truth.demand++));
  }
  await run.waitUntilIdle();
  run.agent.destroy();
  await Promise.all([telemetry, ...services].map((each) => each.stop()));
  return run.truth;
}
