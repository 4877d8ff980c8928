import type { Batch, Packed } from "./packed";
import { Packer } from "./packer";
import { Unpacker } from "./unpacker";
import { Wire } from "./wire";

const spans = new Unpacker();
/** A packer holds large tables, so packers are reused between calls. */
const packers: Packer[] = [];

/**
 * Packs stored spans again, in groups. `chooseGroup` returns a span's group number, or undefined to leave the span out.
 */
export function repack(packed: Packed, chooseGroup: (span: Unpacker) => number | undefined): Map<number, Batch[]> {
  const origins = new Map<number, string>();
  const groups = new Map<number, Batch[]>();
  let wire = new Wire(Buffer.alloc(0));
  try {
    spans.walk(packed, () => {
      const group = chooseGroup(spans);
      if (group === undefined) return;
      packers[group] ??= new Packer();
      const packer = packers[group];
      const origin = `${spans.batch} ${spans.resource} ${spans.scope}`;
      if (origins.get(group) !== origin) {
        origins.set(group, origin);
        packer.origin("resource", spans.field(spans.resource));
        packer.origin("scope", spans.field(spans.scope));
      }
      if (spans.size > wire.bytes.length) wire = new Wire(Buffer.allocUnsafe(2 * spans.size));
      wire.position = 0;
      if (!packer.add(wire, spans.encode(wire.bytes), true)) throw new Error("a stored span cannot be packed again");
    });
  } finally {
    for (const group of origins.keys()) groups.set(group, (packers[group] as Packer).finish());
  }
  return groups;
}
