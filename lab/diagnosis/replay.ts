// Plays a recording into a scratch store in this process, on a clock that the caller moves.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Accountant } from "../../collector/accountant/accountant";
import { Receiver } from "../../collector/receiver/receiver";
import { configSchema } from "../../lib/config/schema";
import type { AppContext } from "../../lib/dead-letters/context";
import type { Finding } from "../../lib/findings/finding";
import { queryDiagnosis } from "../../lib/findings/findings";
import { DEFAULT_RULES } from "../../lib/ledger/rules/counting-rules";
import { messages, nanosToMicros, type OtlpResourceSpans, type OtlpSpan } from "../../lib/spans/protobuf";
import { readAccountingStatus } from "../../lib/store/accounting-status";
import { LedgerWriter } from "../../lib/store/ledger-writer";
import { claimStore, openStore } from "../../lib/store/open";
import { scratchDirectory } from "../../test/support/product";

/** The overview opens on a window of this length. */
const WINDOW_MS = 15 * 60_000;

export interface Replay {
  app: AppContext;
  /** Sets the clock to `now`, and counts the spans that have ended by then. */
  advanceTo(now: number): Promise<void>;
  /** Returns the findings that the overview would show at this moment. */
  listFindings(): Promise<Finding[]>;
}

function selectEnded(all: OtlpResourceSpans[], after: number, until: number): OtlpResourceSpans[] {
  const hasEnded = ({ endTimeUnixNano: { low, high } }: OtlpSpan): boolean => {
    const end = nanosToMicros(low, high) / 1000;
    return end > after && end <= until;
  };
  return all
    .map(({ scopeSpans, ...rest }) => ({
      ...rest,
      scopeSpans: scopeSpans
        .map((scope) => ({ ...scope, spans: scope.spans.filter(hasEnded) }))
        .filter(({ spans }) => spans.length > 0),
    }))
    .filter(({ scopeSpans }) => scopeSpans.length > 0);
}

/** The receiver stamps spans with `Date.now`, so that function is replaced while the replay lasts. Run one at a time. */
export async function replay<T>(directory: string, name: string, use: (replay: Replay) => Promise<T>): Promise<T> {
  const all = messages.request.decode(gunzipSync(readFileSync(join(directory, `${name}.pb.gz`)))).resourceSpans;
  const data = scratchDirectory();
  const claim = await claimStore({ data });
  const store = await openStore(await claim.prepare(DEFAULT_RULES, false));
  const receiver = new Receiver(store, DEFAULT_RULES, Infinity);
  const accountant = new Accountant(store, 0, DEFAULT_RULES, new LedgerWriter(store, 0));
  const app = { store, rules: DEFAULT_RULES, config: configSchema.parse({}) };
  const readRealClock = Date.now;
  let clock = 0;
  try {
    return await use({
      app,
      async advanceTo(now) {
        const resourceSpans = selectEnded(all, clock, now);
        clock = now;
        Date.now = () => now;
        await receiver.export("traces", messages.request.encode({ resourceSpans }), "protobuf");
        do await accountant.work(now * 1000);
        while ((await readAccountingStatus(store, now * 1000)).backlog > 0);
      },
      listFindings: async () => (await queryDiagnosis(app, { from: clock - WINDOW_MS, to: clock }, clock)).findings,
    });
  } finally {
    Date.now = readRealClock;
    await receiver.close();
    await store.close();
    await claim.release();
    rmSync(data, { recursive: true });
  }
}
