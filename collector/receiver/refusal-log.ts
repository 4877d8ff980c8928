import type { Journal, RefusalCount } from "../../lib/store/journal/journal";
import { toPrintable } from "../../lib/text/terminal";

const FLUSH_MS = 1000;
const LOG_INTERVAL_MS = 60_000;
/** The most counts that are kept in memory while they cannot be written. This is enough for about an hour. */
const MAX_PENDING_COUNTS = 10 * 3600;

/** When refusals happen, there can be thousands a second. So they are counted in memory and written once a second. */
export class RefusalLog {
  #counts = new Map<string, RefusalCount>();
  #timer: NodeJS.Timeout | undefined;
  #loggedAt = -Infinity;

  constructor(private readonly journal: Journal) {}

  count(kind: RefusalCount["kind"], count: number, service = "", second = Math.floor(Date.now() / 1000)): void {
    const key = `${second} ${kind} ${service}`;
    const pending = this.#counts.get(key);
    if (pending) pending.count += count;
    else if (this.#counts.size < MAX_PENDING_COUNTS) this.#counts.set(key, { second, kind, service, count });
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  /**
   * Counts the spans that were left out of a request. Not every sender shows the cause to its user, so one cause a
   * minute is logged.
   */
  countSpans(byService: Map<string, number>, cause: string | undefined): void {
    for (const [service, count] of byService) this.count("badSpans", count, service);
    if (!cause || performance.now() - this.#loggedAt < LOG_INTERVAL_MS) return;
    this.#loggedAt = performance.now();
    const [service] = byService.keys();
    console.error(toPrintable(`goodput: spans from ${service?.slice(0, 200) || "a sender"} were refused: ${cause}`));
  }

  async flush(): Promise<void> {
    const counts = [...this.#counts.values()];
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#counts = new Map();
    if (counts.length === 0) return;
    // If the write fails, keep the counts for the next flush. The likely cause is a full disk, which is also when there
    // are most refusals.
    await this.journal.countRefusals(counts).catch(() => {
      for (const { kind, count, service, second } of counts) this.count(kind, count, service, second);
    });
  }
}
