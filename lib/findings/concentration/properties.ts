// The properties of an attempt in which trouble can be concentrated.

import type { Vocabulary } from "../../ledger/facts/vocabulary";
import { type Span, toScalar } from "../../spans/span";

/** Each key has the word that a sentence uses for it. Where two explain the trouble equally well, the earlier is named. */
export const PROPERTY_WORDS = {
  "service.version": "version",
  "k8s.pod.name": "pod",
  "service.instance.id": "instance",
  "host.name": "host",
  "server.address": "the address",
  "network.peer.address": "the address",
  "cloud.availability_zone": "zone",
  "operation.tenant": "tenant",
} as const;

export type Property = keyof typeof PROPERTY_WORDS;
export type PropertyValues = Partial<Record<Property, string>>;

export const PROPERTIES = Object.keys(PROPERTY_WORDS) as Property[];
export const INSTANCE_PROPERTIES = ["service.instance.id", "k8s.pod.name"] as const;
export const ADDRESS_PROPERTIES = ["server.address", "network.peer.address"] as const;

const readFirst = (holder: Span["attributes"] | undefined, keys: string[]): string | undefined =>
  keys.map((key) => toScalar(holder?.[key])?.toString()).find(Boolean);

/** `own` is the span of the service at fault, and `call` is the span that called the service. Either may be missing. */
export function readSpanProperties(
  own: Span | undefined,
  call: Span | undefined,
  vocabulary: Vocabulary,
): PropertyValues {
  const readAddress = (hostKeys: string[], portKeys: string[]): string | undefined => {
    const [host, port] = [readFirst(call?.attributes, hostKeys), readFirst(call?.attributes, portKeys)];
    return host && port ? `${host}:${port}` : host;
  };
  return {
    "k8s.pod.name": readFirst(own?.resource, ["k8s.pod.name"]),
    "service.instance.id": readFirst(own?.resource, ["service.instance.id"]),
    "host.name": readFirst(own?.resource, ["host.name"]),
    "cloud.availability_zone": readFirst(own?.resource, ["cloud.availability_zone"]),
    "server.address": readAddress(vocabulary.listKeys("server.address"), vocabulary.listKeys("server.port")),
    "network.peer.address": readAddress(["network.peer.address"], ["network.peer.port"]),
  };
}
