// Defines the name of a layer's callee. See docs/callees.md.
import { sum } from "../../collections";
import { formatCount } from "../../format";
import type { Layer } from "../../ledger/facts/layer";
import { countBy, type TraitCount } from "../core/traits";
import { ANY_SQL, findSystemName } from "./system-names";

export const CALLEE_TRAITS = ["service", "system", "database", "destination"] as const;

export type CalleeTraits = Omit<TraitCount<(typeof CALLEE_TRAITS)[number]>, "layer">;
export type LayerEnds = Pick<Layer, "from" | "to">;

/** A node of the call graph. The kind `other` is an address or a name about which nothing more is known. */
export interface Party {
  kind: "service" | "system" | "queue" | "other" | "unknown";
  name: string;
}

export interface Callee {
  /** The name to show. */
  callee: string;
  /** The service that answered most of the attempts, if a receiving side was seen. It never comes from another time. */
  service: string | null;
  /** The kind of system that is called, as the spans give it, such as `postgresql`. */
  system: string | null;
  /** There are several if several services answer at one address. The commonest comes first. */
  callees: Party[];
}

export const UNKNOWN_PARTY: Party = { kind: "unknown", name: "unknown" };
export const MOST_PARTIES = 20;

const MOST_IN_A_NAME = 3;
/** A few calls always lack their receiving side, because its span is still on its way. */
const USUALLY_UNANSWERED = 0.1;

/** SQS names a queue by its URL, and SNS names a topic by its ARN. */
export const toQueue = (destination: string): Party => ({
  kind: "queue",
  name: destination.replace(/^(?:https?:\/\/.+\/|arn:.+:)(?=.)/, ""),
});

/** The ledger gives a call that names no callee the caller's own service as its callee. */
export const namesNoCallee = ({ from, to }: LayerEnds): boolean => from === to;

const listCalled = (traits: CalleeTraits[], trait: "system" | "database" | "destination"): string[] =>
  countBy(
    traits,
    (each) => each[trait] ?? null,
    ({ calling }) => calling,
  ).map(({ name }) => name);

/** Writes a system with what tells it from others of its kind: its one database, or else the name that it is called by. */
function nameSystem(layer: LayerEnds, system: string, traits: CalleeTraits[]): string {
  const name = findSystemName(system) ?? system;
  // The databases of Redis have only numbers.
  const databases = listCalled(traits, "database").filter((database) => !/^\d+$/.test(database));
  const { to } = layer;
  const isPlainName = /^[a-z][\w-]*$/i.test(to) && to !== "localhost" && !namesNoCallee(layer);
  const own = databases.length === 1 ? databases[0] : isPlainName && (findSystemName(to) ?? to) !== name && to;
  return own ? `${name} (${own})` : name;
}

function listParties(layer: LayerEnds, traits: CalleeTraits[], services: string[], system: string | null): Party[] {
  const { from, to } = layer;
  if (from === null) return [{ kind: "service", name: to }];
  const answered = services.map((name): Party => ({ kind: "service", name }));
  const [destination] = listCalled(traits, "destination");
  const knownAs = findSystemName(to);
  const unanswered: Party =
    system !== null
      ? { kind: "system", name: nameSystem(layer, system, traits) }
      : destination !== undefined
        ? toQueue(to)
        : namesNoCallee(layer)
          ? UNKNOWN_PARTY
          : { kind: knownAs ? "system" : "other", name: knownAs ?? to };
  if (answered.length === 0) return [unanswered];
  // Calls to one address share their callee, but calls that name no callee can go anywhere.
  const [calls, answers] = [sum(traits.map(({ calling }) => calling)), sum(traits.map(({ receiving }) => receiving))];
  return namesNoCallee(layer) && calls - answers > USUALLY_UNANSWERED * calls ? [...answered, unanswered] : answered;
}

/** The names are sorted, so that the text stays the same while their shares change. */
function joinNames(layer: LayerEnds, parties: Party[]): string {
  if (parties.length > MOST_IN_A_NAME) {
    const count = formatCount(parties.filter(({ kind }) => kind === "service").length);
    return `${count} services${namesNoCallee(layer) ? "" : ` at ${layer.to}`}`;
  }
  const names = parties.map(({ name }) => name).sort();
  const last = names.pop() as string;
  return names.length > 0 ? `${names.join(", ")} and ${last}` : last;
}

/** Names the callee of a layer from the traits of some of the layer's attempts. */
export function identifyCallee(layer: LayerEnds, traits: CalleeTraits[]): Callee {
  const services = countBy(
    traits,
    ({ service }) => service,
    ({ receiving }) => receiving,
  ).map(({ name }) => name);
  const systems = layer.from === null ? [] : listCalled(traits, "system");
  const system = systems.find((each) => each !== ANY_SQL) ?? systems[0] ?? null;
  const parties = listParties(layer, traits, services, system);
  return {
    callee: joinNames(layer, parties),
    service: services[0] ?? null,
    system,
    callees: parties.slice(0, MOST_PARTIES),
  };
}

/** False if the attempts showed nothing about the callee, so that other attempts may know more. */
export const isIdentified = ({ callees }: Callee): boolean =>
  callees.some(({ kind }) => kind !== "other" && kind !== "unknown");

/**
 * Returns the one service or system that a layer calls, as the spans write it. Where several services answer, that is
 * their common address. Returns null if the calls name no callee and no single one is known.
 */
export function pickCalledService(layer: LayerEnds & Callee): string | null {
  const [first, ...more] = layer.callees;
  const only = more.length > 0 ? null : first?.kind === "service" ? first.name : layer.system;
  return only ?? (namesNoCallee(layer) && first?.kind !== "queue" ? null : layer.to);
}
