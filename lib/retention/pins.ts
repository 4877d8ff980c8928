import { RecordKind } from "../store/records";

/** A window whose spans are kept. Times are epoch milliseconds. */
export interface Pin {
  id: string;
  from: number;
  to: number;
  at: number;
  actor: string;
  note: string;
}

export const PINS = new RecordKind<Pin>("pin", ({ from }) => from);
