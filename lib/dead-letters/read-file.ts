import type { OtherRecords, Reading } from "../spans/files/read";
import { LISTS, messageIn } from "./formats";
import { layoutOf, rowsOf } from "./formats/csv";
import { BadMessageError, type Message } from "./message";
import { type Sighting, type SightingOptions, sightingOf } from "./sighting";

/** Teaches the reader of trace files to read dead-letter exports too. */
export function deadLetterRecords(options: SightingOptions): OtherRecords<Sighting> {
  const now = Date.now();
  function readingOf(place: number, read: () => Message | undefined): Reading<Sighting> | undefined {
    try {
      const message = read();
      return message && { place, others: [sightingOf(message, options, now)] };
    } catch (error) {
      if (error instanceof BadMessageError) return { place, problem: error.message };
      if (error instanceof RangeError)
        return { place, problem: "it is nested too deep, or holds a number out of range" };
      throw error;
    }
  }
  return {
    lists: LISTS,
    ofJson: (record, place) => readingOf(place, () => messageIn(record)),
    ofText(head, chunks) {
      const layout = layoutOf(head);
      return (
        layout &&
        (async function* () {
          for await (const [line, read] of rowsOf(chunks, layout)) yield readingOf(line, read) as Reading<Sighting>;
        })()
      );
    },
  };
}
