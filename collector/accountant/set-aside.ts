import type { Cycle } from "./cycle";

const MOST_LOGGED = 20;
let logged = 0;

/**
 * Gives up on some spans. Use it only for work that touches no storage, because such work would always fail in the same
 * way. The spans stay in the journal, where a rebuild can try them again.
 */
export function setAside({ progress }: Cycle, spans: number, what: string, error: unknown): void {
  progress.setAside += spans;
  if (logged++ < MOST_LOGGED) console.error(`goodput: ${what} could not be counted, and is set aside:`, error);
}
