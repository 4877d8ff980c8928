const TICK_MS = 700;
/** A view that is slow to compute gets at most a quarter of the thread's time. */
const REST_PER_WORK = 3;

/** Returns the next value, or undefined if the value would be the same as the last one. */
export type LiveSource = () => Promise<object | undefined>;

/** Receives an event's name and its data, which is JSON. */
export type Listener = (event: "update" | "alive" | "failure", data: string) => void;

interface LiveChannel {
  listeners: Set<Listener>;
  latest: string | undefined;
  timer: NodeJS.Timeout | undefined;
}

/** Computes each live view once for all its clients, and only while the view has a client. */
export class LiveViews {
  readonly #channels = new Map<string, LiveChannel>();

  get size(): number {
    return this.#channels.size;
  }

  /** `source` is used only if no client is watching `key` yet. Returns a function that stops the listening. */
  listen(key: string, source: LiveSource, listener: Listener): () => void {
    const running = this.#channels.get(key);
    const channel = running ?? { listeners: new Set(), latest: undefined, timer: undefined };
    channel.listeners.add(listener);
    this.#channels.set(key, channel);
    if (!running) void this.#tick(channel, source);
    else if (channel.latest) listener("update", channel.latest);

    return () => {
      if (!channel.listeners.delete(listener) || channel.listeners.size > 0) return;
      clearTimeout(channel.timer);
      this.#channels.delete(key);
    };
  }

  async #tick(channel: LiveChannel, source: LiveSource): Promise<void> {
    const began = performance.now();
    const [event, data] = await source().then(
      (value) => (value ? (["update", JSON.stringify(value)] as const) : (["alive", "null"] as const)),
      (error: Error) => ["failure", JSON.stringify(error.message)] as const,
    );
    if (event === "update") channel.latest = data;
    for (const listener of channel.listeners) listener(event, data);
    if (channel.listeners.size === 0) return;
    channel.timer = setTimeout(
      () => this.#tick(channel, source),
      Math.max(TICK_MS, REST_PER_WORK * (performance.now() - began)),
    );
  }
}
