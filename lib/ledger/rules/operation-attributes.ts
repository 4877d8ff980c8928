// Reads what an operation's spans say about the operation as a whole. See "Attributes" in docs/counting.md.

import type { OperationKey } from "../assembly/operation-key";
import { type DimensionValues, SPAN_DIMENSIONS, type SpanDimension } from "../dimensions";
import { compareText, earlier, type Fact } from "../facts/fact";
import { append, EMPTY_LIST, SmallMap, sortInPlace } from "../small-collections";
import { findGraphqlName } from "./graphql";
import type { Side } from "./side";
import type { Sides } from "./sides";

const MAX_POLICIES_NAMED = 20;

function findEarliest(sides: Side[], matches: (fact: Fact) => boolean): Fact | undefined {
  let earliest: Fact | undefined;
  for (const { fact } of sides) if (matches(fact) && (!earliest || earlier(fact, earliest) <= 0)) earliest = fact;
  return earliest;
}

/** A send to RabbitMQ's default exchange has one name for every queue, so its consumer names the message instead. */
function findQueueName({ fact, beneath }: Side): string | undefined {
  if (fact.shape.kind !== "producer" || fact.shape.destination !== "<default>") return undefined;
  return beneath.find((side) => side.fact.shape.kind === "consumer")?.fact.shape.name;
}

/** The name comes from the earliest span that states one, and defaults to the name of the first outermost span. */
export function readName({ all, outermost }: Sides): string {
  const stated = findEarliest(all, ({ shape }) => shape.operationName !== null)?.shape.operationName;
  const [first] = outermost;
  return (
    stated ??
    (first && (findGraphqlName(all, first) ?? findQueueName(first))) ??
    (first?.fact ?? (findEarliest(all, () => true) as Fact)).shape.name
  );
}

const readTenant = (sides: Side[]): string | null =>
  findEarliest(sides, ({ tags }) => tags.tenant !== undefined)?.tags.tenant ?? null;

/** An operation's policy is all the `attempt.policy` values on its spans, sorted and joined by `+`. */
function readPolicy(sides: Side[]): string | null {
  if (sides.every(({ fact }) => fact.shape.policy === null)) return null;
  const policies = [...new Set(sides.flatMap(({ fact }) => fact.shape.policy ?? []))].sort();
  return policies.slice(0, MAX_POLICIES_NAMED).join(" + ") + (policies.length > MAX_POLICIES_NAMED ? " + more" : "");
}

function readSpanDimension(sides: Side[], dimension: SpanDimension): string | null {
  const earliest = findEarliest(sides, ({ shape }) => shape.dimensions?.[dimension] !== undefined);
  return earliest?.shape.dimensions?.[dimension] ?? null;
}

export function readDimensionValues({ environment }: OperationKey, name: string, sides: Side[]): DimensionValues {
  // The compiler requires a value here for each dimension whose source is `ownRule`.
  const byOwnRule: Omit<DimensionValues, SpanDimension> = {
    environment,
    name,
    tenant: readTenant(sides),
    policy: readPolicy(sides),
  };
  const values = byOwnRule as DimensionValues;
  for (const dimension of SPAN_DIMENSIONS) values[dimension] = readSpanDimension(sides, dimension);
  return values;
}

/** Two different fingerprints under one id are a conflict. */
export function hasConflict(sides: Side[]): boolean {
  let first: string | undefined;
  for (const { fact } of sides) {
    const { fingerprint } = fact.tags;
    first ??= fingerprint;
    if (fingerprint !== undefined && fingerprint !== first) return true;
  }
  return false;
}

export function findTimeRange(sides: Side[]): { startedAt: number; endedAt: number } {
  let startedAt = Infinity;
  let endedAt = 0;
  for (const { fact } of sides) {
    startedAt = Math.min(startedAt, fact.start);
    endedAt = Math.max(endedAt, fact.end);
  }
  return { startedAt, endedAt };
}

export function listServices(sides: Side[]): string[] {
  const seen = new SmallMap<string, true>();
  let services: string[] = EMPTY_LIST;
  for (const { fact } of sides) {
    const { service } = fact.shape;
    if (seen.get(service)) continue;
    seen.add(service, true);
    services = append(services, service);
  }
  return sortInPlace(services, compareText);
}
