import type { Journal, RefusalCount } from "../../lib/store/journal/journal";
import { printable } from "../../lib/text/terminal";

const FLUSH_MS = 1000;
const LOGGED_EVERY_MS = 60_000;
/** About an hour's worth, if they cannot be written for that long. */
const MOST_HELD = 10 * 3600;

/** Refusals come thousands a second or not at all, so they are counted and written once a second. */
export class RefusalLog {
  #counts = new Map<string, RefusalCount>();
  #timer: NodeJS.Timeout | undefined;
  #loggedAt = -Infinity;

  constructor(private readonly journal: Journal) {}

  count(kind: RefusalCount["kind"], count: number, service = "", second = Math.floor(Date.now() / 1000)): void {
    const key = `${second} ${kind} ${service}`;
    const held = this.#counts.get(key);
    if (held) held.count += count;
    else if (this.#counts.size < MOST_HELD) this.#counts.set(key, { second, kind, service, count });
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  /** Counts spans that were left out of a request. Not every sender shows the cause, so one a minute is logged. */
  countSpans(byService: Map<string, number>, cause: string | undefined): void {
    for (const [service, count] of byService) this.count("badSpans", count, service);
    if (!cause || performance.now() - this.#loggedAt < LOGGED_EVERY_MS) return;
    this.#loggedAt = performance.now();
    const [service] = byService.keys();
    console.error(printable(`goodput: spans from ${service?.slice(0, 200) || "a sender"} were refused: ${cause}`));
  }

  async flush(): Promise<void> {
    const counts = [...this.#counts.values()];
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#counts = new Map();
    if (counts.length === 0) return;
    // The likely cause is a full disk, which is also when there is most to count.
    await this.journal.countRefusals(counts).catch(() => {
      for (const { kind, count, service, second } of counts) this.count(kind, count, service, second);
    });
  }
}
