import type { Journal, RefusalCount } from "../../lib/store/store";

const FLUSH_MS = 1000;
/** About an hour's worth, if they cannot be written for that long. */
const MOST_HELD = 10 * 3600;

/** Refusals come thousands a second or not at all, so they are counted and written once a second. */
export class RefusalLog {
  #counts = new Map<string, RefusalCount>();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly journal: Journal) {}

  count(kind: RefusalCount["kind"], count: number, service = "", second = Math.floor(Date.now() / 1000)): void {
    const key = `${second} ${kind} ${service}`;
    const held = this.#counts.get(key);
    if (held) held.count += count;
    else if (this.#counts.size < MOST_HELD) this.#counts.set(key, { second, kind, service, count });
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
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
