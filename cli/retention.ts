import { deadLetterRetentionSentence } from "../lib/dead-letters/audit/words";
import { formatBytes, formatDuration, plural } from "../lib/format";
import { openToChange, openToRead, type StoreFlags } from "./destination";

export async function retentionCommand(flags: StoreFlags & { json?: boolean }): Promise<void> {
  const { ask, close } = await openToRead(flags);
  const storage = await ask("storage", {}).finally(close);
  const { usedBytes, limitBytes, spansMs, totalsMs, pins, full, held } = storage;
  const lines = [
    `Spans are kept for ${formatDuration(spansMs)}, and totals for ${formatDuration(totalsMs)} after that.`,
    deadLetterRetentionSentence(storage),
    `The store holds ${formatBytes(usedBytes)} of the ${formatBytes(limitBytes)} that it may, with ${plural(pins.length, "pinned window")}.`,
    full && `Spans are being refused: ${full}.`,
    held &&
      `${held.what} It waits until a server has run for another ${formatDuration(held.leftMs)}, or for \`goodput retention go-ahead\`.`,
  ];
  console.log(flags.json ? JSON.stringify(storage, null, 2) : lines.filter(Boolean).join("\n"));
}

export async function goAheadCommand(flags: StoreFlags & { actor: string }): Promise<void> {
  const { ask, close } = await openToChange(flags);
  const { what } = await ask("goAhead", { actor: flags.actor }).finally(close);
  console.log(`${what} It will now go ahead.`);
}
