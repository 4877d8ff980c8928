// Nearly every list and map that accounting builds holds a handful of items, and accounting builds millions of them.
// The built-in forms are made for more: an array takes room for 17 items at its first push, and a sort allocates a
// kilobyte.
// Each trick here was measured by replacing it with the built-in form, and running `assemble`, `buildOperation` and
// `buildAccount` over the `standard`, `storm` and `single` workloads of bench/workloads.ts. The table gives what the
// built-in form adds. Byte counts repeat exactly. CPU times are typical of several runs on a busy machine, where two
// runs of the same code can differ by 5% or more.
//
//     In place of               Built-in form   Bytes allocated          CPU time
//     `append`, `EMPTY_LIST`    push            4 to 7% (single: 30%)    about 5%
//     `sortInPlace`             sort            20% (single: none)       about 10% (single: none)
//     `SmallMap`                Map             3 to 5% (single: 8%)     about 5%
//     facts/span-index.ts       Map             3% (single: 5%)          about 5%
//
// Hoisted callbacks, index loops and unboxed numbers made no difference that could be measured, so do not add them.

const SMALL_SIZE = 12;

/** An empty list to start from. It is shared, so add to it only with `append`. */
export const EMPTY_LIST: never[] = [undefined as never].slice(1);

/** Adds an item to a list. The result may be a new list, so always use it in place of `list`. */
export function append<T>(list: T[], item: T): T[] {
  if (list.length === 0) return [item];
  if (list.length === 1) return [list[0] as T, item];
  if (list.length === 2) return [list[0] as T, list[1] as T, item];
  if (list.length === 3) return [list[0] as T, list[1] as T, list[2] as T, item];
  list.push(item);
  return list;
}

/** A stable sort. Short lists are sorted by insertion, which allocates nothing. */
export function sortInPlace<T>(list: T[], order: (a: T, b: T) => number): T[] {
  if (list.length > 4 * SMALL_SIZE) return list.sort(order);
  for (let next = 1; next < list.length; next++) {
    const item = list[next] as T;
    let at = next;
    for (; at > 0 && order(list[at - 1] as T, item) > 0; at--) list[at] = list[at - 1] as T;
    if (at < next) list[at] = item;
  }
  return list;
}

interface Pair<K, V> {
  key: K;
  value: V;
  next: Pair<K, V> | undefined;
}

/** A map that is a linked list while it is small, and then a Map. */
export class SmallMap<K, V> {
  #first: Pair<K, V> | undefined;
  #size = 0;
  #many: Map<K, Pair<K, V>> | undefined;

  get(key: K): V | undefined {
    return this.#findPair(key)?.value;
  }

  set(key: K, value: V): V {
    const known = this.#findPair(key);
    if (known) known.value = value;
    else this.add(key, value);
    return value;
  }

  /** Adds a key that the map does not have yet, and returns the value. */
  add(key: K, value: V): V {
    this.#first = { key, value, next: this.#first };
    if (this.#many) this.#many.set(key, this.#first);
    else if (++this.#size > SMALL_SIZE) this.#switchToMap();
    return value;
  }

  #findPair(key: K): Pair<K, V> | undefined {
    if (this.#many) return this.#many.get(key);
    let pair = this.#first;
    while (pair && pair.key !== key) pair = pair.next;
    return pair;
  }

  #switchToMap(): void {
    this.#many = new Map();
    for (let pair = this.#first; pair; pair = pair.next) this.#many.set(pair.key, pair);
  }
}
