import type { Rejections } from "../../lib/spans/errors";
import type { Batch } from "../../lib/spans/packed";
import { repacked } from "../../lib/spans/repack";
import { contains, overlaps } from "../../lib/store/ranges";
import type { Range } from "../../lib/store/store";

/** A sealed period's other spans are gone, so nothing could tell whether one more had been counted already. */
export function withoutSealed(batches: Batch[], sealed: Range[], rejections: Rejections): Batch[] {
  const services: string[] = [];
  const open = batches.flatMap((batch) => {
    if (!overlaps(sealed, { from: batch.from, to: batch.to + 1 })) return batch;
    const named = new Map<number, string>();
    const groups = repacked(batch, (span) => {
      if (!contains(sealed, span.start)) return 0;
      if (!named.has(span.resource))
        named.set(span.resource, String(span.decode().resource["service.name"] ?? "unknown_service"));
      return void services.push(named.get(span.resource) as string);
    });
    return groups.get(0) ?? [];
  });
  if (services.length > 0) rejections.addMany(services, "are from a period that retention has sealed");
  return open;
}
