// A fingerprint is a time and a hash. It is equal for the same death of the same message, and is never changed once it
// is stored. A reading that has more facts than the stored one finds that dead letter through an alias.
import { hash } from "node:crypto";
import type { MessageIdentity, RawMessage } from "../../brokers/message";

/** RabbitMQ's management page cuts payloads at this length, and such an export must still match the whole message. */
const HASHED_BYTES = 50_000;

export const digest = (data: string | Buffer): string => hash("sha256", data, "base64url").slice(0, 16);

export const toSeconds = (time: number): number => Math.floor(time / 1000);

function hashIdentity({ format, stamp, stampIsEnough, id, body, size }: MessageIdentity): string {
  const bytes = stampIsEnough ? [] : [size ?? body.length, digest(body.subarray(0, HASHED_BYTES))];
  return digest(JSON.stringify([format, id, stamp, bytes]));
}

/** Returns the message's fingerprint, followed by those that it would have with fewer facts. */
export function computeFingerprints(message: RawMessage): [own: string, ...aliases: string[]] {
  const { format, stamp, stampIsEnough, body, size, time, fromBroker = message, aliases = [] } = message;
  const identity = { format, stamp, stampIsEnough, id: fromBroker.id, body, size };
  const hashes = [hashIdentity(identity), ...aliases.map((alias) => hashIdentity({ ...identity, ...alias }))];
  const fingerprints = new Set<string>();
  // The time comes first. An export is in order of time, so its rows are then written to one part of the index.
  for (const at of [time?.at, fromBroker.time?.at, 0])
    for (const each of hashes) fingerprints.add(`${toSeconds(at ?? 0).toString(36)}.${each}`);
  return [...fingerprints] as [string, ...string[]];
}
