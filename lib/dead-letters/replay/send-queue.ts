/**
 * Decides which of a replay's messages is sent next. A message is due once its original has been found, and every
 * earlier message of its group has been taken or dropped. Messages are taken in the order in which they became due.
 */
export class SendQueue {
  /** For each message, the later one that comes next in its group. */
  readonly #next = new Map<number, number>();
  /** The messages that have an earlier one before them. */
  readonly #behind = new Set<number>();
  readonly #found = new Set<number>();
  readonly #dropped = new Set<number>();
  #due: number[] = [];
  /** The messages in custody that have not been released, and whether they are sorted with the oldest last. */
  readonly #stored: number[] = [];
  #isSorted = true;

  /** Each list holds the ids of one group, in order. */
  constructor(groups: number[][]) {
    for (const ids of groups)
      for (const [at, id] of ids.entries()) {
        if (at === 0) continue;
        this.#next.set(ids[at - 1] as number, id);
        this.#behind.add(id);
      }
  }

  /** Adds a message whose original has been found. */
  add(id: number): void {
    this.#found.add(id);
    if (!this.#behind.has(id)) this.#due.push(id);
  }

  /** Notes a message that is in custody. It is added by `releaseStored`. */
  addStored(id: number): void {
    this.#stored.push(id);
    this.#isSorted = false;
  }

  /** Adds the messages in custody whose ids are below `before`, oldest first. */
  releaseStored(before: number): void {
    if (!this.#isSorted) this.#stored.sort((a, b) => b - a);
    this.#isSorted = true;
    while ((this.#stored.at(-1) ?? Infinity) < before) this.add(this.#stored.pop() as number);
  }

  /** Undoes `add`, for messages whose originals must be found again. */
  withdraw(ids: number[]): void {
    for (const id of ids) this.#found.delete(id);
    this.#due = this.#due.filter((id) => this.#found.has(id));
  }

  /** Removes a message whose original cannot be found. */
  drop(id: number): void {
    if (this.#behind.has(id)) this.#dropped.add(id);
    else this.#pass(id);
  }

  take(count: number): number[] {
    // Passing a message may add the next one of its group to the end of the list.
    let taken = 0;
    for (; taken < count && taken < this.#due.length; taken++) this.#pass(this.#due[taken] as number);
    return this.#due.splice(0, taken);
  }

  #pass(id: number): void {
    let next = this.#next.get(id);
    while (next !== undefined && this.#dropped.has(next)) next = this.#next.get(next);
    if (next === undefined) return;
    this.#behind.delete(next);
    if (this.#found.has(next)) this.#due.push(next);
  }
}
