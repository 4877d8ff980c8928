import { LISTS, readMessage } from "../../brokers/formats";
import { readCsv } from "../../brokers/formats/csv";
import { detectCsvLayout } from "../../brokers/formats/csv-columns";
import { isKafkaConsoleOutput, readKafkaConsole } from "../../brokers/formats/kafka-console";
import type { TextRecord } from "../../brokers/formats/lines";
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
  async function* toFileItems(batches: AsyncIterable<TextRecord[]>): AsyncIterable<FileItem<MaskedMessage>> {
    for await (const records of batches)
      for (const [line, read] of records) yield toFileItem(line, read) as FileItem<MaskedMessage>;
  }
  const { queue } = options;
  return {
    lists: LISTS,
    readJson: (record, place) => toFileItem(place, () => readMessage(record, queue)),
    readText(head, chunks) {
      if (isKafkaConsoleOutput(head)) return toFileItems(readKafkaConsole(chunks, queue));
      const layout = detectCsvLayout(head, queue !== undefined);
      return layout && toFileItems(readCsv(chunks, layout, queue));
    },
  };
}
