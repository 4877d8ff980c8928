import { Agent } from "node:http";
import type { Attributes } from "@opentelemetry/api";
import { GroundTruth } from "./ground-truth";
import type { Scenario, ScenarioService } from "./scenario";

/** One operation, in the form in which the services pass it to each other. */
export interface DemoOrder {
  id: string;
  name: string;
  class: string;
  tenant: string;
  deadline: number;
}

/**
 * Every service puts these attributes on its spans, so Goodput can identify an operation before its root span has
 * ended.
 */
export const orderAttributes = (order: DemoOrder): Attributes => ({
  "operation.id": order.id,
  "operation.name": order.name,
  "operation.class": order.class,
  "operation.tenant": order.tenant,
  "operation.deadline": order.deadline,
});

/** The state that the services of one run share: the clock, the ports, the ground truth and the work in progress. */
export class RunContext {
  readonly truth = new GroundTruth();
  readonly ports = new Map<string, number>();
  readonly agent = new Agent({ keepAlive: true, timeout: 0 });
  readonly #startedAt = performance.now();
  readonly #inProgress = new Set<Promise<unknown>>();

  constructor(
    readonly scenario: Scenario,
    readonly endpoint: string,
  ) {}

  get seconds(): number {
    return (performance.now() - this.#startedAt) / 1000;
  }

  get isFaultActive(): boolean {
    const { fault } = this.scenario;
    const seconds = this.seconds % (fault?.every ?? Infinity);
    return fault !== undefined && seconds >= fault.from && seconds < fault.to;
  }

  findService(name: string): ScenarioService {
    return this.scenario.services.find((service) => service.name === name) as ScenarioService;
  }

  track(work: Promise<unknown>): void {
    this.#inProgress.add(work);
    void work.finally(() => this.#inProgress.delete(work));
  }

  async waitUntilIdle(): Promise<void> {
    while (this.#inProgress.size > 0) await Promise.all(this.#inProgress);
  }
}
