import type { Fields, RawMessage } from "../ingest/message";

/** One way in which dead letters are exported as JSON. */
export interface ExportFormat {
  /** The fields of a document that hold its list of messages, if it is not the list itself. */
  lists?: string[];
  /** Undefined if the record is not of this format. */
  read(record: Fields): RawMessage | undefined;
}
