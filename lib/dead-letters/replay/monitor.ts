import { queryHealth } from "../../queries/core/health";
import { isOpen, type Replay } from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { toIds } from "../records";
import type { Judgement } from "../verdicts/judge";
import { reviewVerdicts } from "../verdicts/review";
import { countDuplicates } from "./claim";
import type { GuardInput } from "./guard";
import { type LayerHealth, measureLayerHealth } from "./layer-health";

const USUAL_MS = 600_000;
const LIVE_MS = 10_000;
const PACE_MS = 2000;
const REMEMBERED = 100;
/** Outcomes appear roughly in the order of sending, so each check looks up only this many of the oldest messages. */
const LOOKED_UP = 5000;

/** Uses the ledger to follow the messages that a running replay has sent, and their effect on live work. */
export class ReplayMonitor {
  readonly #underWay = new Set<number>();
  readonly #began = Date.now();
  readonly #ends: { at: number; count: number }[] = [];
  #usual: Map<string, LayerHealth> | undefined;
  #counts = { done: 0, duplicated: 0, unclear: 0 };
  #recentEndings: { id: number; failed: boolean }[] = [];
  #lastEndingAt = 0;

  constructor(
    private readonly app: AppContext,
    private readonly replay: Replay,
    private readonly onFailure: (id: number) => void,
  ) {}

  get underWay(): number {
    return this.#underWay.size;
  }

  addSent(ids: number[], now: number): void {
    if (this.#underWay.size === 0) this.#lastEndingAt = now;
    for (const id of ids) this.#underWay.add(id);
  }

  async observe(now: number): Promise<GuardInput> {
    const { store } = this.app;
    const { services, startedAt } = this.replay;
    await this.#collectEndings(now);
    this.#usual ??= await measureLayerHealth(store, services, (startedAt as number) - USUAL_MS, startedAt as number);
    while (
      (this.#ends[0]?.at ?? now) < now - PACE_MS &&
      this.#ends.length > 1 &&
      (this.#ends[1]?.at as number) < now - PACE_MS
    )
      this.#ends.shift();
    const [first, ...later] = this.#ends;
    const { fault, rebuilding } = await queryHealth(store, now);
    const refusals = await store.journal.refusals({
      from: Math.max(this.#began, now - LIVE_MS) * 1000,
      to: (now + 1000) * 1000,
    });
    const refusing = refusals.some(({ kind }) => kind === "overloaded");
    return {
      usual: this.#usual,
      // The window starts no earlier than this run, so a resumed replay is not stopped by what stopped it last time.
      live: await measureLayerHealth(store, services, Math.max(this.#began, now - LIVE_MS), now + 1),
      outcomes: {
        ...this.#counts,
        recentFailures: this.#recentEndings.map(({ failed }) => failed),
        donePerSecond: first
          ? (1000 * later.reduce((total, { count }) => total + count, 0)) /
            Math.max(PACE_MS, (later.at(-1)?.at ?? now) - first.at)
          : 0,
        silentMs: this.#underWay.size > 0 ? now - this.#lastEndingAt : 0,
      },
      telemetryFault:
        fault ?? (rebuilding > 0 ? "the ledger is being rebuilt" : refusing ? "the collector is refusing spans" : null),
    };
  }

  async #collectEndings(now: number): Promise<void> {
    const { deadLetters } = this.app.store;
    const letters = await deadLetters.letters([...this.#underWay].slice(0, LOOKED_UP));
    const judgements = await reviewVerdicts(this.app, letters, now);
    let done = 0;
    for (const [at, { id, status, sent }] of letters.entries()) {
      const judgement = judgements[at] as Judgement;
      const end = status === "replaced" ? "failed" : judgement.replayEnd;
      const ended = end === "done" || end === "failed";
      if (ended || !isOpen(status)) this.#underWay.delete(id);
      if (!ended) continue;
      if (countDuplicates(judgement) > (sent?.duplicates ?? 0)) this.#counts.duplicated++;
      this.#recentEndings.push({ id, failed: end === "failed" });
      this.#lastEndingAt = now;
      if (end === "done") done++;
      else this.onFailure(id);
    }
    this.#counts.unclear = judgements.filter(({ replayEnd }) => replayEnd === "unclear").length;
    this.#counts.done += done;
    if (done > 0) this.#ends.push({ at: now, count: done });
    await this.#revokeFalseSuccesses();
    this.#recentEndings = this.#recentEndings.slice(-REMEMBERED);
  }

  /** A message that seemed done has failed after all if the broker has dead-lettered it again. */
  async #revokeFalseSuccesses(): Promise<void> {
    const successes = this.#recentEndings.filter(({ failed }) => !failed).slice(-REMEMBERED);
    const letters = await this.app.store.deadLetters.letters(toIds(successes));
    const replaced = new Set(toIds(letters.filter(({ status }) => status === "replaced")));
    for (const ended of successes) ended.failed = replaced.has(ended.id);
    for (const id of replaced) this.onFailure(id);
    this.#counts.done -= replaced.size;
  }
}
