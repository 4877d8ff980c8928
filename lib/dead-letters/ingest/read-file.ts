import { LISTS, readMessage } from "../../brokers/formats";
import { detectCsvLayout, readCsvRows } from "../../brokers/formats/csv";
import { BadMessageError, type RawMessage } from "../../brokers/message";
import type { FileItem, OtherRecords } from "../../spans/files/read";
import { type MaskedMessage, type MaskingOptions, maskMessage } from "./masked-message";

/** Returns the extension with which the trace file reader also reads dead-letter exports. */
export function createDeadLetterRecordReader(options: MaskingOptions): OtherRecords<MaskedMessage> {
  const now = Date.now();
  function toFileItem(place: number, read: () => RawMessage | undefined): FileItem<MaskedMessage> | undefined {
    try {
      const message = read();
      return message && { place, others: [maskMessage(message, options, now)] };
    } catch (error) {
      if (error instanceof BadMessageError) return { place, problem: error.message };
      if (error instanceof RangeError)
        return { place, problem: "it is nested too deep, or holds a number out of range" };
      throw error;
    }
  }
  return {
    lists: LISTS,
    readJson: (record, place) => toFileItem(place, () => readMessage(record)),
    readText(head, chunks) {
      const layout = detectCsvLayout(head);
      return (
        layout &&
        (async function* () {
          for await (const [line, read] of readCsvRows(chunks, layout))
            yield toFileItem(line, read) as FileItem<MaskedMessage>;
        })()
      );
    },
  };
}
