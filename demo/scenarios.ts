import type { RetryPolicy, Scenario, ScenarioService } from "./scenario";

const THREE_TRIES: RetryPolicy = { name: "3-tries", attempts: 3, timeoutMs: 5000, backoffMs: 20, jitter: true };
const IMPATIENT: RetryPolicy = { name: "impatient", attempts: 3, timeoutMs: 500, backoffMs: 50, jitter: false };
const BUDGETED: RetryPolicy = { ...IMPATIENT, name: "budgeted", jitter: true, budget: 0.1 };

/** Builds three services that call each other in a row. The last is the shop's own "ledger" service. */
const buildChain = (ledger: Partial<ScenarioService>): Pick<Scenario, "entry" | "services"> => ({
  entry: { to: "orders", policy: THREE_TRIES },
  services: [
    { name: "orders", workers: 500, workMs: 4, calls: [{ to: "payments", policy: THREE_TRIES }] },
    { name: "payments", workers: 500, workMs: 4, calls: [{ to: "ledger", policy: THREE_TRIES }] },
    { name: "ledger", workers: 500, workMs: 8, writes: "once", ...ledger },
  ],
});

/** A service with capacity for 50 requests a second, which is six times slower while the fault lasts. */
const SLOWING_SERVICE: ScenarioService = {
  name: "payments",
  workers: 5,
  workMs: 100,
  writes: "once",
  queueLimit: 400,
  fault: { slowdown: 6 },
};
const FOUR_SECOND_FAULT = { demand: 40, deadlineMs: 2000, fault: { from: 8, to: 12 } };

export const SCENARIOS = {
  layered: {
    about:
      "Three layers make three tries each, so one operation becomes 39 attempts when the ledger fails for one tenant.",
    demand: 25,
    deadlineMs: 8000,
    fault: { from: 5, to: 65, every: 100 },
    ...buildChain({ fault: { errors: 0.99, tenant: "acme" } }),
  },
  healthy: {
    about: "Steady traffic through three layers. A rare error is retried, and nobody notices.",
    demand: 25,
    deadlineMs: 8000,
    fault: { from: 0, to: Infinity },
    ...buildChain({ fault: { errors: 0.01 } }),
  },
  metastable: {
    about: "A four-second slowdown fills a queue. Retries then keep it full, long after the slowdown has gone.",
    ...FOUR_SECOND_FAULT,
    entry: { to: "payments", policy: IMPATIENT },
    services: [SLOWING_SERVICE],
  },
  protected: {
    about: "The same demand and slowdown as metastable, with a retry budget, deadlines and load shedding. It recovers.",
    ...FOUR_SECOND_FAULT,
    entry: { to: "payments", policy: BUDGETED },
    services: [{ ...SLOWING_SERVICE, queueLimit: 12, dropsExpired: true }],
  },
  "lost-acks": {
    about: "Payments commits a charge and its answer is lost, so the retry commits it again.",
    demand: 25,
    deadlineMs: 4000,
    fault: { from: 5, to: 65, every: 100 },
    entry: { to: "orders", policy: { ...THREE_TRIES, name: "1-try", attempts: 1 } },
    services: [
      { name: "orders", workers: 500, workMs: 4, calls: [{ to: "payments", policy: { ...IMPATIENT, attempts: 2 } }] },
      { name: "payments", workers: 500, workMs: 15, writes: "always", fault: { lostAnswers: 0.3 } },
    ],
  },
  expiry: {
    about: "A consumer slows down, its queue grows, and messages pass their deadline while they wait.",
    demand: 30,
    deadlineMs: 2000,
    fault: { from: 3, to: 45, every: 80 },
    entry: { to: "fulfilment", policy: THREE_TRIES },
    services: [
      {
        name: "fulfilment",
        queue: "shipments",
        workers: 4,
        workMs: 80,
        writes: "once",
        dropsExpired: true,
        fault: { slowdown: 5 },
      },
    ],
  },
} satisfies Record<string, Scenario>;

export type ScenarioName = keyof typeof SCENARIOS;
