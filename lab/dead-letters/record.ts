// Keeps a few of a trial's dead letters, with their spans and their truth, as a test fixture.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { groupBy } from "../../lib/collections";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { messages, type OtlpResourceSpans } from "../../lib/spans/protobuf";
import { Unpacker } from "../../lib/spans/unpacker";
import { unpackBlock } from "../../lib/store/journal/blocks";
import type { FoundStore } from "../../lib/store/location";
import { findStore, openStore } from "../../lib/store/open";
import { DOWNTIMES, PROCESSES } from "../../lib/store/processes";
import type { Store } from "../../lib/store/store";
import { clean, replaceMachineTexts } from "../harness/recorder";
import { chooseFault } from "./faults";
import { mayHaveLostSpans, type TrialResult } from "./trial";

const FIXTURES = join(PACKAGE_ROOT, "test", "fixtures", "dead-letter-trials");
const LETTERS_OF_EACH_KIND = 2;

/** Returns the spans of these traces that began before `until`, as one OTLP request. */
async function readSpans(store: Store, traceIds: Set<string | undefined>, until: number): Promise<Uint8Array> {
  const resourceSpans: OtlpResourceSpans[] = [];
  const spans = new Unpacker();
  for (const { journal } of store.partitions)
    for (const block of await journal.after(0, Number.MAX_SAFE_INTEGER / 2))
      spans.walk(unpackBlock(block), () => {
        if (!traceIds.has(spans.traceId) || spans.start >= until * 1000) return;
        const bytes = Buffer.alloc(spans.size);
        const span = messages.span.decode(bytes.subarray(0, spans.encode(bytes)));
        const { resource } = messages.resourceSpans.decode(spans.field(spans.resource));
        const { scope } = messages.scopeSpans.decode(spans.field(spans.scope));
        // The fixture has the processes' own records, which cover more than these few spans.
        const attributes = resource?.attributes.filter(({ key }) => key !== "service.instance.id") ?? [];
        resourceSpans.push({ resource: { attributes }, scopeSpans: [{ scope, spans: [span] }] });
      });
  resourceSpans.forEach(clean);
  return messages.request.encode({ resourceSpans });
}

export async function recordTrial(name: string, result: TrialResult, seed: number, directory: string): Promise<void> {
  const invalid = new Set(result.invalid);
  const byOrder = groupBy(result.deliveries, ({ order }) => order);
  const described = result.judged.map(({ order, letter }) => {
    const deliveries = byOrder.get(order)?.filter(({ at }) => at < result.judgedAt) ?? [];
    const faults = invalid.has(order) ? ["invalid input"] : deliveries.map((_, at) => chooseFault(seed, order, at));
    const truth = {
      faults: [...new Set(faults.map((fault) => fault ?? "none"))].sort(),
      booked: deliveries.some(({ booked }) => booked),
      nearKill: mayHaveLostSpans(order, result),
    };
    return { truth, letter };
  });
  // A message whose later try met another fault is kept only if a kill may have hidden its booking.
  const wanted = described.filter(({ truth }) => (truth.nearKill ? truth.booked : truth.faults.length === 1));
  const letters = [...groupBy(wanted, ({ truth }) => JSON.stringify(truth)).values()].flatMap((own) =>
    own.slice(-LETTERS_OF_EACH_KIND),
  );

  const store = await openStore(((await findStore({ data: join(directory, "goodput") })) as FoundStore).location);
  const spans = await readSpans(store, new Set(letters.map(({ letter }) => letter.clues.traceId)), result.judgedAt);
  const processes = (await PROCESSES.list(store.records)).map((each, at) => ({ ...each, id: String(at) }));
  const facts = { judgedAt: result.judgedAt, letters, processes, downtimes: await DOWNTIMES.list(store.records) };
  await store.close();
  mkdirSync(FIXTURES, { recursive: true });
  writeFileSync(join(FIXTURES, `${name}.pb.gz`), gzipSync(spans, { level: 9 }));
  writeFileSync(join(FIXTURES, `${name}.truth.json.gz`), gzipSync(replaceMachineTexts(JSON.stringify(facts))));
}
