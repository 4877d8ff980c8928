import { formatDuration } from "../../lib/format";
import type { Rejections } from "../../lib/spans/errors";
import type { Batch } from "../../lib/spans/packed";
import { repacked } from "../../lib/spans/repack";
import { LATEST_MICROS } from "../../lib/spans/repair";
import type { Unpacker } from "../../lib/spans/unpacker";
import type { Range } from "../../lib/store/ranges";
import { contains, overlaps } from "../../lib/store/ranges";

const UNITS = ["nanoseconds", "microseconds", "milliseconds", "seconds"] as const;
const YEAR_2000_MICROS = Date.UTC(2000, 0) * 1000;

/** The times that a request's spans may have. Times are epoch microseconds. */
export interface TimeLimits {
  sealed: Range[];
  now: number;
  /** How far past `now` a span may end. */
  lead: number;
  /** The unit that the request's format takes. A file's format is not known here. */
  unit: "nanoseconds" | "microseconds" | undefined;
}

/** A date of this century that was given in too large a unit reads as a time in 1970. */
function wrongUnit(start: number, unit: TimeLimits["unit"]): string | undefined {
  const steps = [1, 2, 3].find(
    (step) => start * 1000 ** step >= YEAR_2000_MICROS && start * 1000 ** step <= LATEST_MICROS,
  );
  if (!steps) return undefined;
  const given = UNITS[UNITS.indexOf(unit ?? "nanoseconds") + steps] ?? "too large a unit";
  return unit
    ? `have times in ${given}, which must be in ${unit}`
    : `have times in too large a unit, such as ${given} where OTLP takes nanoseconds`;
}

function causeOfRefusal({ start, end }: Unpacker, { sealed, now, lead, unit }: TimeLimits): string | undefined {
  // Retention could not remove such a span until its time had come.
  if (end > now + lead)
    return `end more than ${formatDuration(lead / 1000).replace(/\s/, " ")} in the future: check the sender's clock`;
  // A sealed period's other spans are gone, so nothing could tell whether one more had been counted already.
  return (
    wrongUnit(start, unit) ?? (contains(sealed, start) ? "are from a period that retention has sealed" : undefined)
  );
}

/** Leaves out the spans whose times cannot be taken, and adds them to `rejections`. */
export function withinTimeLimits(batches: Batch[], limits: TimeLimits, rejections: Rejections): Batch[] {
  const servicesByCause = new Map<string, string[]>();
  const taken = batches.flatMap((batch) => {
    const { from, to } = batch;
    if (from >= YEAR_2000_MICROS && to <= limits.now + limits.lead && !overlaps(limits.sealed, { from, to: to + 1 }))
      return batch;
    const named = new Map<number, string>();
    const groups = repacked(batch, (span) => {
      const cause = causeOfRefusal(span, limits);
      if (!cause) return 0;
      if (!named.has(span.resource))
        named.set(span.resource, String(span.decode().resource["service.name"] ?? "unknown_service"));
      if (!servicesByCause.has(cause)) servicesByCause.set(cause, []);
      return void servicesByCause.get(cause)?.push(named.get(span.resource) as string);
    });
    return groups.get(0) ?? [];
  });
  for (const [cause, services] of servicesByCause) rejections.addMany(services, cause);
  return taken;
}
