// Nearly every list and map that accounting builds holds a handful of things, and it builds millions. The built-in
// ones are made for more: an array takes room for 17 at its first push, and sorting one allocates a kilobyte.

const SMALL_SIZE = 12;

/** A list to start from. It is shared, so add to it only with `plus`. */
export const EMPTY_LIST: never[] = [undefined as never].slice(1);

/** Use what it gives in place of `list`. */
export function append<T>(list: T[], item: T): T[] {
  if (list.length === 0) return [item];
  if (list.length === 1) return [list[0] as T, item];
  if (list.length === 2) return [list[0] as T, list[1] as T, item];
  if (list.length === 3) return [list[0] as T, list[1] as T, list[2] as T, item];
  list.push(item);
  return list;
}

/** In place, and stable. */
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

/** A chain while it is short, and then a Map. */
export class SmallMap<K, V> {
  #first: Pair<K, V> | undefined;
  #size = 0;
  #many: Map<K, Pair<K, V>> | undefined;

  get(key: K): V | undefined {
    return this.#pairOf(key)?.value;
  }

  set(key: K, value: V): V {
    const known = this.#pairOf(key);
    if (known) known.value = value;
    else this.add(key, value);
    return value;
  }

  /** For a key that it does not have. */
  add(key: K, value: V): V {
    this.#first = { key, value, next: this.#first };
    if (this.#many) this.#many.set(key, this.#first);
    else if (++this.#size > SMALL_SIZE) this.#index();
    return value;
  }

  #pairOf(key: K): Pair<K, V> | undefined {
    if (this.#many) return this.#many.get(key);
    let pair = this.#first;
    while (pair && pair.key !== key) pair = pair.next;
    return pair;
  }

  #index(): void {
    this.#many = new Map();
    for (let pair = this.#first; pair; pair = pair.next) this.#many.set(pair.key, pair);
  }
}

/** The same number. The difference of two times is otherwise kept as a double, in 16 bytes of its own. */
export const unboxed = (amount: number): number => (amount === (amount | 0) ? amount | 0 : amount);
