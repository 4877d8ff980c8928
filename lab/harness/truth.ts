// The truth is what the applications and their users counted. No span is read to find it.

/** What users saw of one kind of request. Each request that was sent is in exactly one of the four counts. */
export interface RequestCounts {
  /** The service gave the answer that it meant to give. A normal 404 or 401 is such an answer. */
  answered: number;
  failed: number;
  /** The user stopped waiting. */
  hungUp: number;
  /** The request reached no process, or its process was killed. No span of the request can exist. */
  lost: number;
}

export interface JobCounts {
  done: number;
  failed: number;
  /** The runs of a job after its first run. */
  redeliveries: number;
}

export interface ScenarioDescription {
  /** One or two sentences that say what happens. */
  about: string;
  /** Nothing was made to fail, so no call was repeated. */
  healthy?: boolean;
  /** Each user's request has an `operation.id`, so a resubmit is a retry and not more demand. */
  tagged?: true;
  /** How many retries one resubmit makes. That is 1 if the request is the attempt, or else the calls that it repeats. */
  retriesPerResubmit?: number;
  /** What the spans cannot show in this scenario, if anything. */
  limit?: string;
}

export interface Truth extends ScenarioDescription {
  requests: Record<string, RequestCounts>;
  /** The requests that a user sent again after a failure or a hang-up. They are counted in `requests` too. */
  resubmits: number;
  jobs: Record<string, JobCounts>;
  /** The calls that an application repeated, by callee, where each try has a span. */
  retries: Record<string, number>;
  /** The calls that a library repeated inside one span, by callee. */
  hiddenRetries: Record<string, number>;
  /** Probes, scrapes and streams that the lab sent. They are not demand. */
  background: Record<string, number>;
  events: { name: string; at: number }[];
}

/**
 * An application prints one line for each thing that it counts: the word `truth`, a space, and this JSON.
 *
 *     truth {"job":"send receipt","id":"17","ok":false}     one run of a job, a message or a cron job has ended
 *     truth {"retry":"payments"}                            a call is being repeated
 *     truth {"retry":"stock","hidden":true}                 the same, but inside one span
 */
type TruthLine = { job: string; id: string | number; ok: boolean } | { retry: string; hidden?: boolean };

export function addOne(counts: Record<string, number>, name: string): void {
  counts[name] = (counts[name] ?? 0) + 1;
}

/** What one user saw. `sentAt` is in epoch milliseconds. */
export interface Visit {
  name: string;
  sentAt: number;
  tookMs: number;
  ending: keyof RequestCounts;
}

export class TruthCounter {
  readonly truth: Truth;
  readonly visits: Visit[] = [];
  /** When each call was repeated, in epoch milliseconds. */
  readonly retriedAt: number[] = [];
  /** Whether each job has succeeded in any run so far. */
  readonly #jobs = new Map<string, boolean>();

  constructor({ about, healthy = false, tagged, retriesPerResubmit, limit }: ScenarioDescription) {
    const counts = { requests: {}, resubmits: 0, jobs: {}, retries: {}, hiddenRetries: {}, background: {} };
    this.truth = { about, healthy, tagged, retriesPerResubmit, limit, ...counts, events: [] };
  }

  countRequest(name: string, ending: keyof RequestCounts, sentAt: number): void {
    this.visits.push({ name, sentAt, tookMs: Date.now() - sentAt, ending });
    this.truth.requests[name] ??= { answered: 0, failed: 0, hungUp: 0, lost: 0 };
    this.truth.requests[name][ending]++;
  }

  readLine(text: string): void {
    if (!text.startsWith("truth {")) return;
    const line = JSON.parse(text.slice("truth ".length)) as TruthLine;
    if ("retry" in line) {
      addOne(line.hidden ? this.truth.hiddenRetries : this.truth.retries, line.retry);
      this.retriedAt.push(Date.now());
    } else this.#countRun(line.job, `${line.job} ${line.id}`, line.ok);
  }

  #countRun(job: string, key: string, ok: boolean): void {
    this.truth.jobs[job] ??= { done: 0, failed: 0, redeliveries: 0 };
    const counts = this.truth.jobs[job];
    const wasDone = this.#jobs.get(key);
    if (wasDone !== undefined) {
      counts.redeliveries++;
      counts[wasDone ? "done" : "failed"]--;
    }
    this.#jobs.set(key, ok || wasDone === true);
    counts[ok || wasDone ? "done" : "failed"]++;
  }
}

export interface TrueTotals {
  demand: number;
  useful: number;
  /** The operations that gave their caller no result, for any reason. */
  notUseful: number;
  retries: number;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export function sumTruth({ requests, jobs, retries, tagged, resubmits, retriesPerResubmit = 1 }: Truth): TrueTotals {
  const [asked, queued] = [Object.values(requests), Object.values(jobs)];
  const useful = sum(asked.map(({ answered }) => answered)) + sum(queued.map(({ done }) => done));
  const notUseful = sum(asked.map(({ failed, hungUp }) => failed + hungUp)) + sum(queued.map(({ failed }) => failed));
  const repeated = sum(Object.values(retries)) + sum(queued.map(({ redeliveries }) => redeliveries));
  const joined = tagged ? resubmits : 0;
  return {
    demand: useful + notUseful - joined,
    useful,
    notUseful: notUseful - joined,
    retries: repeated + joined * retriesPerResubmit,
  };
}
