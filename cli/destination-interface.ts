import type { OpenLedger } from "../collector/open-ledger";
import type { AnswerTo, RequestName } from "../lib/requests";

/** Where a command does its work: a store that the command opens itself, or the server that holds a data directory. */
export interface Destination extends Pick<OpenLedger, "importFile" | "caughtUp" | "close"> {
  /** The dashboard's URL, if the destination is a running server. */
  dashboard?: string;
  /** Whether a scheduler is running. Only a scheduler carries out work on brokers, such as a replay. */
  hasScheduler(): Promise<boolean>;
  /** Answers an entry of `REQUESTS`. */
  ask<Name extends RequestName>(name: Name, input: Record<string, unknown>): Promise<AnswerTo<Name>>;
}
