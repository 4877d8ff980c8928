/** How a caller retries. */
export interface RetryPolicy {
  name: string;
  attempts: number;
  timeoutMs: number;
  /** The wait before the second try. The wait doubles for each later try. */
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
  /** How many times longer the service's work takes. */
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
  /** The service refuses requests while this many are waiting. */
  queueLimit?: number;
  /** If true, the service drops a request whose deadline passed while it waited, and does no work for it. */
  dropsExpired?: boolean;
  /** If given, the service acts as the consumer of a queue of this name, and answers the sender at once. */
  queue?: string;
  /** Whether the service writes on every try, or only once for each operation. */
  writes?: "always" | "once";
  calls?: ScenarioCall[];
  fault?: Fault;
}

export interface Scenario {
  about: string;
  /** How many operations start each second. */
  demand: number;
  deadlineMs: number;
  entry: ScenarioCall;
  services: ScenarioService[];
  /** When the fault is active, in seconds from the start. If `every` is given, the fault repeats with that period. */
  fault?: { from: number; to: number; every?: number };
}
