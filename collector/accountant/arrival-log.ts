import type { Fact } from "../../lib/ledger/facts/fact";
import { PROVISIONAL_MS } from "../../lib/queries/core/horizons";
import type { ArrivalCount } from "../../lib/store/partition";

const MINUTE = 60e6;

/** Counts one turn's spans by service, for the coverage page. Unlike the ledger, this does depend on how they were sent. */
export class ArrivalLog {
  readonly #minutes = new Map<number, Map<string, ArrivalCount>>();
  #latest: ArrivalCount | undefined;

  /** Gives the counts since it was last called. */
  take(): ArrivalCount[] {
    const counts = [...this.#minutes.values()].flatMap((services) => [...services.values()]);
    this.#minutes.clear();
    this.#latest = undefined;
    return counts;
  }

  /** A span is late if it came after its operation had stopped being provisional. */
  received(fact: Fact, at: number): void {
    const count = this.#countOf(fact);
    count.received++;
    if (at - fact.end > PROVISIONAL_MS * 1000) count.late++;
  }

  readonly resent = (fact: Fact): void => {
    this.#countOf(fact).resent++;
  };

  #countOf({ end, shape: { service } }: Fact): ArrivalCount {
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
