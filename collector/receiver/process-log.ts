import { hash } from "node:crypto";
import type { ResourceTimes } from "../../lib/spans/intake";
import { messages } from "../../lib/spans/protobuf";
import { toPlainAttributes, toScalar } from "../../lib/spans/span";
import { readLatestAcrossPartitions } from "../../lib/store/journal/partitions";
import { DOWNTIMES, PROCESSES, type TracedProcess } from "../../lib/store/processes";
import type { Store } from "../../lib/store/store";

const FLUSH_MS = 1000;
const MOST_CLOCK_LEAD_MS = 5000;
const MOST_REMEMBERED = 10_000;
/** Together, these resource attributes tell one process from another. */
const IDENTITY = ["service.instance.id", "process.pid", "container.id", "k8s.pod.uid", "k8s.pod.name", "host.name"];

type Identity = Pick<TracedProcess, "id" | "service">;

/** Returns null if the resource does not say which process it is. */
function readIdentity(resource: Buffer): Identity | null {
  const attributes = toPlainAttributes(messages.resourceSpans.decode(resource).resource?.attributes);
  const [service, ...parts] = ["service.name", ...IDENTITY].map((key) => toScalar(attributes[key]));
  if (service === undefined || parts.every((part) => part === undefined)) return null;
  return { id: hash("sha1", [service, ...parts].join("\n"), "base64url"), service: String(service) };
}

const widen = (process: TracedProcess, known = process): TracedProcess => ({
  ...process,
  from: Math.min(process.from, known.from),
  to: Math.max(process.to, known.to),
});

/** Records that no spans could arrive from the last that did until now. Call this when the receiver starts to listen. */
export async function recordDowntime(store: Store, now: number): Promise<void> {
  const from = (await readLatestAcrossPartitions(store, (journal) => journal.lastReceived())) / 1000;
  if (from > 0) await store.records.commit([DOWNTIMES.put({ id: String(from), from, to: now })]);
}

/** Keeps the time that each process's spans cover. A new process is written at once, and the others once a second. */
export class ProcessLog {
  /** By the bytes of the resource, so that most requests decode nothing. */
  readonly #identities = new Map<string, Identity | null>();
  readonly #pending = new Map<string, TracedProcess>();
  #timer: NodeJS.Timeout | undefined;
  #flushed: Promise<void> = Promise.resolve();

  constructor(private readonly store: Store) {}

  async note(resources: ResourceTimes[]): Promise<void> {
    let hasNew = false;
    for (const { resource, from, to } of resources) {
      const key = resource.toString("latin1");
      let identity = this.#identities.get(key);
      if (identity === undefined) {
        if (this.#identities.size >= MOST_REMEMBERED) this.#identities.clear();
        identity = readIdentity(resource);
        this.#identities.set(key, identity);
        hasNew ||= identity !== null;
      }
      // One span from the future must not make its process look alive until then.
      if (identity)
        this.#add({ ...identity, from: from / 1000, to: Math.min(to / 1000, Date.now() + MOST_CLOCK_LEAD_MS) });
    }
    if (hasNew) await this.flush();
  }

  #add(process: TracedProcess): void {
    this.#pending.set(process.id, widen(process, this.#pending.get(process.id)));
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  flush(): Promise<void> {
    this.#flushed = this.#flushed.then(() => this.#write());
    return this.#flushed;
  }

  async #write(): Promise<void> {
    const { records } = this.store;
    const processes = [...this.#pending.values()];
    this.#pending.clear();
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (processes.length === 0) return;
    try {
      const changes = [];
      for (const process of processes)
        changes.push(PROCESSES.put(widen(process, await PROCESSES.get(records, process.id))));
      await records.commit(changes);
    } catch {
      // The likely cause is a full disk, which the receiver reports. Keep the times for the next flush.
      for (const process of processes) this.#add(process);
    }
  }
}
