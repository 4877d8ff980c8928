import { setTimeout } from "node:timers/promises";
import { ROOT_CONTEXT, SpanKind } from "@opentelemetry/api";
import { RetryingCaller } from "./caller";
import { RunningService } from "./running-service";
import type { Scenario } from "./scenario";
import { end, now, Telemetry } from "./telemetry";
import type { Truth } from "./truth";
import { orderAttributes, World } from "./world";

const TENANTS = ["acme", "acme", "acme", "globex", "initech"];
const KINDS = [
  { name: "checkout", class: "interactive" },
  { name: "checkout", class: "interactive" },
  { name: "renew subscription", class: "batch" },
];

const pick = <T>(items: T[]): T => items[Math.floor(Math.random() * items.length)] as T;

/** Runs a scenario against an OTLP/HTTP endpoint until `stopped`, lets the work under way finish, and gives its truth. */
export async function runScenario(scenario: Scenario, endpoint: string, stopped: AbortSignal): Promise<Truth> {
  const world = new World(scenario, endpoint);
  const services = scenario.services.map((service) => new RunningService(world, service));
  await Promise.all(services.map((service) => service.start()));
  const telemetry = new Telemetry("storefront", endpoint);
  const caller = new RetryingCaller(world, telemetry, scenario.entry);
  const queued = world.service(scenario.entry.to).queue !== undefined;

  async function place(number: number): Promise<void> {
    const order = {
      id: `order-${10_000 + number}`,
      ...pick(KINDS),
      tenant: pick(TENANTS),
      deadline: now() + scenario.deadlineMs,
    };
    const span = telemetry.start(order.name, SpanKind.INTERNAL, ROOT_CONTEXT, orderAttributes(order));
    const done = await caller.send(span, order);
    if (end(span, !done) <= order.deadline && done && !queued) world.truth.useful++;
  }

  // Customers keep coming at the same rate, however the shop is doing.
  for (let next = world.seconds; !stopped.aborted; next += (0.5 + Math.random()) / scenario.demand) {
    await setTimeout(Math.max(0, 1000 * (next - world.seconds)));
    world.track(place(world.truth.demand++));
  }
  await world.idle();
  world.agent.destroy();
  await Promise.all([telemetry, ...services].map((each) => each.stop()));
  return world.truth;
}
