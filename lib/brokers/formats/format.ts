import type { Fields, RawMessage } from "../message";

/** One format in which dead letters are exported as JSON. */
export interface ExportFormat {
  /** The fields in which a document holds its list of messages, if the document is not itself the list. */
  lists?: string[];
  /** Returns undefined if the record is not in this format. `queue` is the name that the user gave, if any. */
  read(record: Fields, queue: string | undefined): RawMessage | undefined;
}
