import type { DeadLetter, DeadLetterPlace } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { GOODPUT, readPages, revise, toIds } from "../records";
import type { Reconciler } from "./reconciler";

/** Returns the place of a dead letter that the broker no longer has, but whose original is stored. */
export const locateKeptOriginal = ({ sent }: DeadLetter): DeadLetterPlace =>
  sent && sent.state !== "copy" ? "replayed" : "custody";

/**
 * After a whole queue has been read, records that the broker no longer has the dead letters that were not seen. They
 * are not resolved, because whoever took a message may not have done its work.
 */
export async function markMissing(
  { app, source: { name } }: BrokerConnection,
  reconciler: Reconciler,
  upTo: number,
): Promise<void> {
  for (const place of ["broker", "taking"] as const) {
    for await (const letters of readPages(app.store.deadLetters, { queue: name, place, upTo })) {
      const missing = toIds(letters).filter((id) => !reconciler.seen.has(id));
      if (missing.length === 0) continue;
      await app.store.deadLetters.write(async (writer) => {
        const kept = await writer.inCustody(missing);
        const ids = await revise(
          writer,
          missing,
          (letter) => letter.place === place && { place: kept.has(letter.id) ? locateKeptOriginal(letter) : "gone" },
        );
        const gone = ids.filter((id) => !kept.has(id));
        const note = "Something else took it from the broker.";
        if (gone.length > 0)
          await writer.record({ at: Date.now(), actor: GOODPUT, action: "find gone", about: name, note }, gone);
      });
    }
  }
}
