import type { DeadLetter, Place } from "../store/dead-letters";
import { GOODPUT, idsOf, revise } from "./desk";
import type { Link } from "./link";
import type { Pass } from "./pass";
import { pagesOf } from "./review";

/** Where one is that the broker does not have, but whose original is kept. */
export const placeOfKept = ({ sent }: DeadLetter): Place => (sent && sent.state !== "copy" ? "replayed" : "custody");

/**
 * After a pass over a whole queue, records that the broker no longer has the others. Being gone resolves nothing:
 * whoever took the message may not have done its work.
 */
export async function markMissing({ desk, source: { name } }: Link, pass: Pass, upTo: number): Promise<void> {
  for (const place of ["broker", "taking"] as const) {
    for await (const letters of pagesOf(desk.store.deadLetters, { queue: name, place, upTo })) {
      const missing = idsOf(letters).filter((id) => !pass.seen.has(id));
      if (missing.length === 0) continue;
      await desk.store.deadLetters.write(async (writer) => {
        const kept = await writer.inCustody(missing);
        const ids = await revise(
          writer,
          missing,
          (letter) => letter.place === place && { place: kept.has(letter.id) ? placeOfKept(letter) : "gone" },
        );
        const gone = ids.filter((id) => !kept.has(id));
        const note = "Something else took it from the broker.";
        if (gone.length > 0)
          await writer.record({ at: Date.now(), actor: GOODPUT, action: "find gone", about: name, note }, gone);
      });
    }
  }
}
