import type { Assembly } from "../../lib/ledger/assembly/assemble";

/** A trace with this many spans is not worth assembling twice. */
const LARGE_TRACE = 1000;

function isLarge({ shares }: Assembly): boolean {
  let spans = 0;
  for (const { members } of shares) spans += members.length;
  return spans >= LARGE_TRACE;
}

/** The traces that a pass has assembled, by reference. */
export class AssembledTraces {
  readonly #large = new Map<number, Assembly>();
  #others = new Map<number, Assembly>();
  /** Most traces are new, so their references follow one another from `#first`. An array is enough for those. */
  #run: Assembly[] = [];
  #first = 0;

  get(reference: number): Assembly | undefined {
    const at = reference - this.#first;
    if (at >= 0 && at < this.#run.length) return this.#run[at];
    return this.#others.get(reference) ?? this.#large.get(reference);
  }

  set(reference: number, assembly: Assembly): void {
    if (this.#large.size > 0) this.#large.delete(reference);
    if (this.#run.length === 0) this.#first = reference;
    const at = reference - this.#first;
    if (at >= 0 && at <= this.#run.length) this.#run[at] = assembly;
    else this.#others.set(reference, assembly);
    if (isLarge(assembly)) this.#large.set(reference, assembly);
  }

  /**
   * The map is replaced and not cleared. A Map in the old generation would keep its deleted values alive until the next
   * full garbage collection.
   */
  forgetSmall(): void {
    this.#others = new Map();
    this.#run = [];
  }
}
