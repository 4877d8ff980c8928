import { type DeadLetter, type DeadLetterWriter, isOpen, type Sent } from "../../store/dead-letters/store";
import { revise, toIds } from "../records";
import type { ReplayEnd } from "../verdicts/effect";

export const isNewFailure = ({ status, sent }: DeadLetter, end: ReplayEnd | undefined): boolean =>
  end === "failed" && isOpen(status) && sent?.state !== "copy" && !sent?.failed;

/**
 * Records that these replayed messages failed. They stay open and keep their originals, because the broker may not
 * dead-letter them again.
 */
export async function recordFailures(writer: DeadLetterWriter, letters: DeadLetter[]): Promise<void> {
  const judged = new Map(letters.map(({ id, sent }) => [id, sent as Sent]));
  // Compare the time of sending, because the message may have been sent again since it was judged.
  const ids = await revise(
    writer,
    toIds(letters),
    ({ id, status, sent }) =>
      isOpen(status) && sent !== null && sent.at === judged.get(id)?.at && { sent: { ...sent, failed: true } },
  );
  await writer.moveItems(
    ids.map((letter) => ({ replay: (judged.get(letter) as Sent).replay, letter, state: "died", why: "" })),
  );
}
