import type { Assembly } from "../../lib/ledger/assemble";

/** A trace with this many spans is not worth assembling twice. */
const LARGE_TRACE = 1000;

function isLarge({ shares }: Assembly): boolean {
  let spans = 0;
  for (const { members } of shares) spans += members.length;
  return spans >= LARGE_TRACE;
}

/** The traces that a pass has at hand, by reference. */
export class Assembled {
  readonly #large = new Map<number, Assembly>();
  #others = new Map<number, Assembly>();

  get(reference: number): Assembly | undefined {
    return this.#others.get(reference) ?? this.#large.get(reference);
  }

  set(reference: number, assembly: Assembly): void {
    if (this.#large.size > 0) this.#large.delete(reference);
    (isLarge(assembly) ? this.#large : this.#others).set(reference, assembly);
  }

  /** A Map that has grown old would keep what was deleted from it alive until the next full collection. */
  forgetSmall(): void {
    this.#others = new Map();
  }
}
