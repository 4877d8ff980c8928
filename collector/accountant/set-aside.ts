import type { Cycle } from "./cycle";

const LOGGED = 20;
let logged = 0;

/** For work that touches no storage, and so would fail the same way for ever. The spans stay in the journal for a rebuild. */
export function setAside({ progress }: Cycle, spans: number, what: string, error: unknown): void {
  progress.setAside += spans;
  if (logged++ < LOGGED) console.error(`goodput: ${what} could not be counted, and is set aside:`, error);
}
