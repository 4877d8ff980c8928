import { setTimeout } from "node:timers/promises";
import { Random } from "../test/support/random";
import { toProtobuf } from "./encodings";
import { type BenchOptions, expectSpans, peakMegabytes, percentile, perSecond, timeInMs, withProduct } from "./measure";
import { overHttp, sendAll } from "./send";
import { inRequests, SPANS_PER_REQUEST, WORKLOADS } from "./workloads";

const OVERLOAD_FACTOR = 3;
/** This many spans fill the backlog, and then keep it full for a while. */
const FLOOD_SPANS = 8_192_000;
const MAX_IN_FLIGHT = 256;

/**
 * Finds the sustainable rate, and then offers three times that rate whatever the server answers. A refused request is
 * sent again. Rates are measured from the first refusal, because until then the backlog is filling and requests are
 * waiting to be read.
 */
export async function overload({ spans, seed }: BenchOptions): Promise<void> {
  const random = new Random(seed);
  const makeRequests = (count: number): Buffer[] =>
    Array.from(inRequests(WORKLOADS.standard(random, count)), toProtobuf);
  const [calm, waiting] = [makeRequests(spans), makeRequests(FLOOD_SPANS)];
  await withProduct(async (product) => {
    const url = `${product.otlpHttp}/v1/traces`;
    const calmMs = await timeInMs(() => sendAll(overHttp(url), calm).then(() => expectSpans(product, spans)));
    const gapMs = calmMs / calm.length / OVERLOAD_FACTOR;
    const transport = overHttp(url);
    const answerMs: number[] = [];
    const counts = { offered: 0, refused: 0, inFlight: 0 };
    const isFlooding = (): boolean => waiting.length + counts.inFlight > 0;
    const offer = async (body: Buffer): Promise<void> => {
      counts.offered++;
      counts.inFlight++;
      if (!(await transport.send(body))) {
        counts.refused++;
        waiting.unshift(body);
      }
      counts.inFlight--;
    };
    const watching = (async () => {
      for (; isFlooding(); await setTimeout(100))
        answerMs.push(await timeInMs(() => product.get("/api/summary?from=now-15m")));
    })();
    const readSpanCount = async (): Promise<number> => (await product.get<{ spans: number }>("/api/health")).spans;
    const flood = async (shouldContinue: () => boolean): Promise<void> => {
      const began = performance.now();
      for (counts.offered = counts.refused = 0; shouldContinue() && waiting.length > 0; await setTimeout(1)) {
        const due = (performance.now() - began) / gapMs;
        while (counts.offered < due && counts.inFlight < MAX_IN_FLIGHT && waiting.length > 0)
          void offer(waiting.shift() as Buffer);
      }
    };
    await flood(() => counts.refused === 0);
    if (counts.refused === 0)
      throw new Error("nothing was refused: this machine takes the whole flood into its backlog");
    const before = await readSpanCount();
    const floodMs = await timeInMs(() => flood(() => true));
    const [{ offered, refused }, counted] = [counts, (await readSpanCount()) - before];
    while (isFlooding()) await flood(() => true).then(() => setTimeout(1));
    await watching.finally(transport.close);
    await expectSpans(product, spans + FLOOD_SPANS);
    console.table({
      "sustainable spans/s": perSecond(spans, calmMs),
      "offered spans/s": perSecond(offered * SPANS_PER_REQUEST, floodMs),
      "counted spans/s": perSecond(counted, floodMs),
      "requests refused": `${Math.round((100 * refused) / offered)}%`,
      "summary p95 ms": percentile(answerMs, 0.95),
      "peak MB": peakMegabytes(product),
    });
  });
}
