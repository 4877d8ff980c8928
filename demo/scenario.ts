/** How a caller retries. */
export interface RetryPolicy {
  name: string;
  attempts: number;
  timeoutMs: number;
  /** The wait before the second try. It doubles after that. */
  backoffMs: number;
  jitter: boolean;
  /** Retries may be at most this share of first tries. */
  budget?: number;
}

export interface ScenarioCall {
  to: string;
  policy: RetryPolicy;
}

/** What goes wrong in a service while the scenario's fault lasts. */
export interface Fault {
  /** The share of requests that fail with a 500. */
  errors?: number;
  /** How many times longer its work takes. */
  slowdown?: number;
  /** The share of requests whose work is done but whose answer never arrives. */
  lostAnswers?: number;
  /** Only this tenant is affected. */
  tenant?: string;
}

export interface ScenarioService {
  name: string;
  workers: number;
  workMs: number;
  /** It refuses requests while this many are waiting. */
  queueLimit?: number;
  /** It drops, unexecuted, what has passed its deadline while waiting. */
  dropsExpired?: boolean;
  /** It takes messages from a queue of this name, and answers the sender at once. */
  queue?: string;
  /** Whether its write happens on every try, or only on an operation's first. */
  writes?: "always" | "once";
  calls?: ScenarioCall[];
  fault?: Fault;
}

export interface Scenario {
  about: string;
  /** Operations a second. */
  demand: number;
  deadlineMs: number;
  entry: ScenarioCall;
  services: ScenarioService[];
  /** In seconds from the start. It comes again every `every` seconds, if that is given. */
  fault?: { from: number; to: number; every?: number };
}
