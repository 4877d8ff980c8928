// Kills Goodput, the worker and the broker at random moments.

import { setTimeout } from "node:timers/promises";
import type { Random } from "../../test/support/random";
import type { Catalog } from "./catalog";
import type { Program } from "./programs";

export const VICTIMS = ["goodput", "worker", "broker"] as const;
export type Victim = (typeof VICTIMS)[number];

export interface Kill {
  victim: Victim;
  at: number;
  /** When the program ran again. */
  until: number;
}

/** How long a kill waits for an order to be between its commit and its acknowledgement. */
const AIM_MS = 3000;
const LONGEST_DOWN_MS = 10_000;

export class Killer {
  readonly kills: Kill[] = [];
  readonly #restarts = new Map<Victim, Promise<void>>();
  readonly #down = new Set<Victim>();
  #due: { share: number; victim: Victim }[] = [];

  constructor(
    private readonly programs: Record<Victim, Program>,
    private readonly catalog: Catalog,
    private readonly random: Random,
    private readonly log: (text: string) => void,
  ) {}

  /** Chooses the points of the next phase at which each program is killed. */
  plan(count: number): void {
    this.#due = VICTIMS.flatMap((victim) =>
      Array.from({ length: count }, () => ({ victim, share: 0.05 + 0.85 * this.random.next() })),
    );
  }

  /** Makes the kills that are due once this share of the phase has passed. One program's kills wait for each other. */
  advance(share: number): void {
    for (const { victim } of this.#due.filter((kill) => kill.share <= share)) {
      const downMs = this.random.below(LONGEST_DOWN_MS);
      const earlier = this.#restarts.get(victim) ?? Promise.resolve();
      this.#restarts.set(
        victim,
        earlier.then(() => this.#killAndStart(victim, downMs)),
      );
    }
    this.#due = this.#due.filter((kill) => kill.share > share);
  }

  isDown(victim: Victim): boolean {
    return this.#down.has(victim);
  }

  /** Makes the remaining kills, and returns when every program runs again. */
  async finish(): Promise<void> {
    this.advance(1);
    await Promise.all(this.#restarts.values());
  }

  async #killAndStart(victim: Victim, downMs: number): Promise<void> {
    // The worst moment is after a commit and before its acknowledgement, so the kill holds a worker there.
    const release = victim === "goodput" ? undefined : await this.catalog.holdAfterCommit(AIM_MS);
    await this.programs[victim].kill();
    const at = Date.now();
    this.#down.add(victim);
    release?.();
    this.log(`killed the ${victim}`);
    await setTimeout(downMs);
    await this.programs[victim].start();
    this.#down.delete(victim);
    this.kills.push({ victim, at, until: Date.now() });
    this.log(`started the ${victim}`);
  }
}
