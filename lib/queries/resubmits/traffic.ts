// Collects what some clients sent around their requests. It scans the journal, which is many times quicker than reading
// the operations of the same time.
import { setImmediate } from "node:timers/promises";
import { findBlocksOverlapping } from "../../store/journal/partitions";
import { contains, joinRanges, type Range } from "../../store/ranges";
import type { Store } from "../../store/store";
import { SECOND } from "../../store/time-units";
import type { WorkBudget } from "./budget";
import type { ReceivedRequest, RequestReader } from "./request-reader";

const BLOCKS_TOGETHER = 16;

/** One person does not send more requests than this to a service in about a minute, even while pages load. */
export const MOST_REQUESTS = 300;

export interface SenderTraffic {
  /** The sender's requests to the service, earliest first. The list stops soon after MOST_REQUESTS. */
  own: ReceivedRequest[];
  /** How many requests the service received from anyone in the same time. */
  total: number;
}

type BySecond<T> = Map<number, T>;

interface ServiceTraffic {
  totals: BySecond<number>;
  users: Map<string, BySecond<ReceivedRequest[]>>;
  addresses: Map<string, BySecond<ReceivedRequest[]>>;
}

const toSecond = (time: number): number => Math.floor(time / SECOND);

const toWholeSeconds = ({ from, to }: Range): Range => ({
  from: toSecond(from) * SECOND,
  to: (toSecond(to) + 1) * SECOND,
});

/** The sender of a request is its user if the span names one, and otherwise its address. */
export class Traffic {
  readonly #services = new Map<string, ServiceTraffic>();

  /** Only the senders of `requests` are followed. */
  constructor(requests: ReceivedRequest[]) {
    for (const { service, user, address } of requests) {
      const traffic = this.#services.get(service) ?? { totals: new Map(), users: new Map(), addresses: new Map() };
      this.#services.set(service, traffic);
      (user ? traffic.users : traffic.addresses).set(user || address, new Map());
    }
  }

  /** Returns false if the budget ran out before all of `ranges` was read. */
  async scan(store: Store, reader: RequestReader, ranges: Range[], budget: WorkBudget): Promise<boolean> {
    for (const range of joinRanges(ranges.map(toWholeSeconds))) {
      const reads = await findBlocksOverlapping(store, range);
      const within = [range];
      budget.spend("query");
      budget.spend("block", reads.length);
      while (reads.length > 0) {
        if (budget.isSpent) return false;
        for (const block of (await Promise.all(reads.splice(-BLOCKS_TOGETHER).map((read) => read()))).flat()) {
          const spans = reader.walk(
            block,
            ({ start }) => contains(within, start),
            ({ start }) => this.#add(reader, toSecond(start)),
          );
          budget.spend("span", spans);
        }
        await setImmediate();
      }
    }
    return true;
  }

  /** Returns what the sender of `request` sent in `range`. */
  find({ service, user, address }: ReceivedRequest, range: Range): SenderTraffic {
    const { totals, users, addresses } = this.#services.get(service) as ServiceTraffic;
    const sent = user ? users.get(user) : addresses.get(address);
    // The journal holds a span once for each time that it was sent.
    const own = new Map<string, ReceivedRequest>();
    let total = 0;
    for (let second = toSecond(range.from); second <= toSecond(range.to) && own.size <= MOST_REQUESTS; second++) {
      total += totals.get(second) ?? 0;
      for (const request of sent?.get(second) ?? []) own.set(request.traceId + request.spanId, request);
    }
    return { own: [...own.values()].sort((a, b) => a.start - b.start), total };
  }

  #add(reader: RequestReader, second: number): void {
    const traffic = this.#services.get(reader.service);
    if (!traffic) return;
    const { totals, users, addresses } = traffic;
    totals.set(second, (totals.get(second) ?? 0) + 1);
    for (const sent of [users.size && users.get(reader.user), addresses.size && addresses.get(reader.address)]) {
      if (!sent) continue;
      const requests = sent.get(second) ?? [];
      sent.set(second, requests);
      if (requests.length <= MOST_REQUESTS) requests.push(reader.read());
    }
  }
}
