// Finds the one instance, zone, version or tenant that holds most of a sample's bad attempts.

import { countOperationsByValue, findAssociatedValues } from "../../queries/compare/association";
import { ADDRESS_PROPERTIES, INSTANCE_PROPERTIES, PROPERTIES, type Property, type PropertyValues } from "./properties";
import type { PropertySample } from "./sample";

/** This is well over half, so that one of two bad instances is not named when the sample happens to favour it. */
const MOST = 0.75;
/** The value's share of all attempts must be this much smaller than its share of the bad attempts. */
const LEAST_GAP = 0.25;
/** A later property is named only if its gap is wider by this much, because two names for one thing differ a little. */
const TIE = 0.05;

/** A first look is only a few operations, so its limits are looser. */
const PROMISING = { share: 0.5, gap: 0.15 };

export interface Concentration {
  property: Property;
  value: string;
  /** The share of the bad attempts that have the value, and the share of all attempts. Both are estimates. */
  shareOfBad: number;
  shareOfAll: number;
}

const makeValueLister =
  (property: Property) =>
  (values: PropertyValues): string[] =>
    values[property] === undefined ? [] : [values[property]];

const measureShare = (group: PropertyValues[][], property: Property, value: string): number =>
  Math.min(1, (countOperationsByValue(group, makeValueLister(property)).get(value) ?? 0) / group.length);

/** Says whether a first look at a few operations shows anything that a larger sample might confirm. */
export const isPromising = ({ operations: { bad, good } }: PropertySample): boolean =>
  PROPERTIES.some((property) =>
    [...countOperationsByValue(bad, makeValueLister(property))].some(([value, count]) => {
      const share = count / bad.length;
      return share >= PROMISING.share && share - measureShare(good, property, value) >= PROMISING.gap;
    }),
  );

function examineProperty({ operations, badShare }: PropertySample, property: Property): Concentration[] {
  // A call that nobody answered has no instance. Counting it would set the one instance of a service apart from it.
  const keepKnown = (group: PropertyValues[][]): PropertyValues[][] =>
    group
      .map((attempts) => attempts.filter((values) => values[property] !== undefined))
      .filter((attempts) => attempts.length > 0);
  const known = { bad: keepKnown(operations.bad), good: keepKnown(operations.good) };
  return Array.from(findAssociatedValues(known, makeValueLister(property), PROPERTIES.length), (value) => {
    const shareOfBad = measureShare(operations.bad, property, value);
    const shareOfAll = badShare * shareOfBad + (1 - badShare) * measureShare(operations.good, property, value);
    return { property, value, shareOfBad, shareOfAll };
  });
}

/** Says whether one instance answered every attempt, however many addresses it has. */
function hasOneInstance({ operations: { bad, good } }: PropertySample): boolean {
  const attempts = [...bad, ...good].flat();
  return INSTANCE_PROPERTIES.some((property) => {
    const first = attempts[0]?.[property];
    return first !== undefined && attempts.every((values) => values[property] === first);
  });
}

const measureGap = ({ shareOfBad, shareOfAll }: Concentration): number => shareOfBad - shareOfAll;

export function findConcentration(sample: PropertySample): Concentration | undefined {
  const skipped: readonly Property[] = hasOneInstance(sample) ? ADDRESS_PROPERTIES : [];
  const found = PROPERTIES.filter((property) => !skipped.includes(property))
    .flatMap((property) => examineProperty(sample, property))
    .filter((each) => each.shareOfBad >= MOST && measureGap(each) >= LEAST_GAP);
  const widest = Math.max(...found.map(measureGap));
  return found.find((each) => measureGap(each) >= widest - TIE);
}
