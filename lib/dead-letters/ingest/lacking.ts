// Counts the facts that the messages of an import do not have.
import type { ReadMessage } from "./masked-message";

/** For each fact, how many messages lack it. */
export type Lacking = Record<"reason" | "origin" | "time" | "id" | "payload", number>;

export const nothingLacking = (): Lacking => ({ reason: 0, origin: 0, time: 0, id: 0, payload: 0 });

export function countLacking(counts: Lacking, message: ReadMessage): void {
  counts.reason += Number(message.reason === null && message.brokerReason === null);
  counts.origin += Number(message.origin === null);
  counts.time += Number(message.timeOf === "sighting");
  counts.id += Number(message.messageId === null);
  counts.payload += Number(!message.reading.hasPayload);
}
