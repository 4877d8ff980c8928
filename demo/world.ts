import { Agent } from "node:http";
import type { Attributes } from "@opentelemetry/api";
import type { Scenario, ScenarioService } from "./scenario";
import { Truth } from "./truth";

/** One business intent, as it travels between the services. */
export interface DemoOrder {
  id: string;
  name: string;
  class: string;
  tenant: string;
  deadline: number;
}

/** Every service tags its spans, so an operation is known for what it is before its first span has ended. */
export const orderAttributes = (order: DemoOrder): Attributes => ({
  "operation.id": order.id,
  "operation.name": order.name,
  "operation.class": order.class,
  "operation.tenant": order.tenant,
  "operation.deadline": order.deadline,
});

/** What the services of one run share. */
export class World {
  readonly truth = new Truth();
  readonly ports = new Map<string, number>();
  readonly agent = new Agent({ keepAlive: true, timeout: 0 });
  readonly #began = performance.now();
  readonly #underWay = new Set<Promise<unknown>>();

  constructor(
    readonly scenario: Scenario,
    readonly endpoint: string,
  ) {}

  get seconds(): number {
    return (performance.now() - this.#began) / 1000;
  }

  get faulty(): boolean {
    const { fault } = this.scenario;
    const seconds = this.seconds % (fault?.every ?? Infinity);
    return fault !== undefined && seconds >= fault.from && seconds < fault.to;
  }

  service(name: string): ScenarioService {
    return this.scenario.services.find((service) => service.name === name) as ScenarioService;
  }

  track(work: Promise<unknown>): void {
    this.#underWay.add(work);
    void work.finally(() => this.#underWay.delete(work));
  }

  async idle(): Promise<void> {
    while (this.#underWay.size > 0) await Promise.all(this.#underWay);
  }
}
