import { formatDuration } from "../../lib/format";
import type { Rejections } from "../../lib/spans/errors";
import type { Batch } from "../../lib/spans/packed";
import { repack } from "../../lib/spans/repack";
import { LATEST_MICROS } from "../../lib/spans/repair";
import type { Unpacker } from "../../lib/spans/unpacker";
import { contains, overlaps, type Range } from "../../lib/store/ranges";

const UNITS = ["nanoseconds", "microseconds", "milliseconds", "seconds"] as const;
const YEAR_2000_MICROS = Date.UTC(2000, 0) * 1000;

/** The times that a request's spans may have. Times are epoch microseconds. */
export interface TimeLimits {
  sealed: Range[];
  now: number;
  /** How far past `now` a span may end. */
  lead: number;
  /** The time unit of the request's format. It is undefined for a file, whose format is not known here. */
  unit: "nanoseconds" | "microseconds" | undefined;
}

/**
 * Describes the mistake if a start time seems to be in too large a unit. For example, a recent date in milliseconds
 * falls in 1970 when it is read as nanoseconds.
 */
function describeWrongUnit(start: number, unit: TimeLimits["unit"]): string | undefined {
  const steps = [1, 2, 3].find(
    (step) => start * 1000 ** step >= YEAR_2000_MICROS && start * 1000 ** step <= LATEST_MICROS,
  );
  if (!steps) return undefined;
  const likelyUnit = UNITS[UNITS.indexOf(unit ?? "nanoseconds") + steps] ?? "too large a unit";
  return unit
    ? `have times in ${likelyUnit}, which must be in ${unit}`
    : `have times in too large a unit, such as ${likelyUnit} where OTLP takes nanoseconds`;
}

function findRejectionCause({ start, end }: Unpacker, { sealed, now, lead, unit }: TimeLimits): string | undefined {
  // Retention could not remove a span from the future until that time had passed.
  if (end > now + lead)
    return `end more than ${formatDuration(lead / 1000).replace(/\s/, " ")} in the future: check the sender's clock`;
  // The other spans of a sealed period are gone, so nothing can tell whether this span is a duplicate.
  return (
    describeWrongUnit(start, unit) ??
    (contains(sealed, start) ? "are from a period that retention has sealed" : undefined)
  );
}

/** Leaves out the spans whose times are outside the limits, and adds those spans to `rejections`. */
export function applyTimeLimits(batches: Batch[], limits: TimeLimits, rejections: Rejections): Batch[] {
  const servicesByCause = new Map<string, string[]>();
  const accepted = batches.flatMap((batch) => {
    const { from, to } = batch;
    if (from >= YEAR_2000_MICROS && to <= limits.now + limits.lead && !overlaps(limits.sealed, { from, to: to + 1 }))
      return batch;
    const serviceByResource = new Map<number, string>();
    const groups = repack(batch, (span) => {
      const cause = findRejectionCause(span, limits);
      if (!cause) return 0;
      if (!serviceByResource.has(span.resource))
        serviceByResource.set(span.resource, String(span.decode().resource["service.name"] ?? "unknown_service"));
      if (!servicesByCause.has(cause)) servicesByCause.set(cause, []);
      return void servicesByCause.get(cause)?.push(serviceByResource.get(span.resource) as string);
    });
    return groups.get(0) ?? [];
  });
  for (const [cause, services] of servicesByCause) rejections.addMany(services, cause);
  return accepted;
}
