import type { Bucket } from "./window";

/** Values over time for charts, with one list for each name. A null value is unknown. */
export interface Timeline<K extends string = string> {
  t: number[];
  values: Record<K, (number | null)[]>;
}

export function buildTimeline<B extends Bucket, K extends string>(
  buckets: B[],
  read: (bucket: B) => Record<K, number | null>,
): Timeline<K> {
  const values = {} as Timeline<K>["values"];
  for (const bucket of buckets) {
    for (const [name, value] of Object.entries(read(bucket)) as [K, number | null][]) {
      values[name] ??= [];
      values[name].push(bucket.known && value !== null ? Number(value.toPrecision(5)) : null);
    }
  }
  return { t: buckets.map(({ t }) => t), values };
}

/** Turns counts into rates, and adds a prefix to their names. */
export const perSecond = <P extends string, K extends string>(
  prefix: P,
  counts: Record<K, number>,
  seconds: number,
): Record<`${P}${K}`, number> =>
  Object.fromEntries(Object.entries<number>(counts).map(([name, count]) => [prefix + name, count / seconds])) as Record<
    `${P}${K}`,
    number
  >;
