// A system's whole shop, in the one form that injections and long healthy runs need.

import type { Run } from "./run";
import type { UserRequest } from "./users";

/** The faults that a service acts out when it is told to. */
export type SwitchedFault = "errors" | "refusals" | "slow" | "lost answers";

/** What a fault does to the tries of a call. */
export interface FaultSwitch {
  fault: SwitchedFault;
  /** An id takes the plan at its remainder by the number of plans. A plan says for each try whether the fault hits it. */
  plans: boolean[][];
}

/** The settings of a run that will have a fault. They hold from the start, so nothing but the fault changes later. */
export interface FaultSettings {
  callTimeoutMs: number;
  /** The limit for a statement, and for the wait for a connection. */
  databaseTimeoutMs: number;
  /** How long a slow call takes. */
  delayMs: number;
  /** The share of tries that the fault hits, for a service whose switches take no plans. */
  share: number;
  /** Whether answers will be lost, for an application that needs a proxy to lose them. */
  losesAnswers: boolean;
}

/** One version of the services that a deploy replaces. */
export interface Release {
  /** The address of the front service. */
  url: string;
  stop(): Promise<void>;
  switchOn(service: string, fault: FaultSwitch): void;
  /** Kills every replica of a callee. */
  kill(service: string): Promise<unknown>;
}

export interface RunningApplication {
  /** The URL of each server, by the name of its system. */
  servers: { postgresql: string; redis?: string };
  startRelease(version: string): Promise<Release>;
  /** Each user picks one of these routes. A route that is listed twice gets twice the users. */
  listRoutes(url: string): ((id: number) => UserRequest)[];
  startProbes(url: string): void;
}

export interface Application {
  language: string;
  /** The traced services that the front service calls, and the faults that each can act out. */
  callees: Record<string, SwitchedFault[]>;
  /** The systems in `RunningApplication.servers`. */
  servers: (keyof RunningApplication["servers"])[];
  /** The tables that users' requests need. */
  tables: string[];
  /** Starts everything that outlives a release. With no settings, every timeout is long. */
  start(run: Run, settings?: FaultSettings): Promise<RunningApplication>;
}

/** Every application's front service has this name. It can fail or be slow in its own code, at checkout. */
export const FRONT_SERVICE = "shop";

export const ALL_SWITCHED_FAULTS: SwitchedFault[] = ["errors", "refusals", "slow", "lost answers"];

/** Writes the plans in a service's own words. */
export const translatePlans = <const Hit, const Spared>(
  { plans }: FaultSwitch,
  hit: Hit,
  spared: Spared,
): (Hit | Spared)[][] => plans.map((tries) => tries.map((isHit) => (isHit ? hit : spared)));
