import type { Fact } from "../../lib/ledger/facts/fact";
import { PROVISIONAL_MS } from "../../lib/queries/core/horizons";
import type { ArrivalCount } from "../../lib/store/stored";

const MINUTE = 60e6;

/**
 * Counts one cycle's spans by service, for the coverage page. Unlike the ledger's figures, these counts depend on how
 * the spans were sent.
 */
export class ArrivalLog {
  readonly #minutes = new Map<number, Map<string, ArrivalCount>>();
  #latest: ArrivalCount | undefined;

  /** Returns the counts since the last call. */
  take(): ArrivalCount[] {
    const counts = [...this.#minutes.values()].flatMap((services) => [...services.values()]);
    this.#minutes.clear();
    this.#latest = undefined;
    return counts;
  }

  /** A span is late if it arrived after its operation had stopped being provisional. */
  countReceived(fact: Fact, at: number): void {
    const count = this.#getCount(fact);
    count.received++;
    if (at - fact.end > PROVISIONAL_MS * 1000) count.late++;
  }

  readonly countResent = (fact: Fact): void => {
    this.#getCount(fact).resent++;
  };

  #getCount({ end, shape: { service } }: Fact): ArrivalCount {
    const minute = Math.floor(end / MINUTE);
    if (!(this.#latest?.minute === minute && this.#latest.service === service))
      this.#latest = this.#find(minute, service);
    return this.#latest;
  }

  #find(minute: number, service: string): ArrivalCount {
    let services = this.#minutes.get(minute);
    if (!services) {
      services = new Map();
      this.#minutes.set(minute, services);
    }
    let count = services.get(service);
    if (!count) {
      count = { minute, service, received: 0, resent: 0, late: 0 };
      services.set(service, count);
    }
    return count;
  }
}
