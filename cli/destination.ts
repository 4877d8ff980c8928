import { setTimeout } from "node:timers/promises";
import type { AccountantOptions } from "../collector/accountant/main";
import { announced, withdraw } from "../collector/announcement";
import { Receiver } from "../collector/receiver/receiver";
import { causeOf, type Receipt, receiptOf } from "../collector/receiver/replies";
import { startThread } from "../collector/thread";
import { UserError } from "../lib/errors";
import type { Rules } from "../lib/ledger/rules";
import { type Health, health } from "../lib/queries/health";
import type { Addresses } from "../lib/runtime";
import { UndecodableError } from "../lib/spans/errors";
import { claimDirectory, DirectoryInUseError, openStore } from "../lib/store/sqlite/directory";
import type { Store } from "../lib/store/store";

const POLL_MS = 25;
/** Far longer than one commit takes. */
const STALLED_MS = 120_000;

/** Where a command sends spans: a data directory of its own, or the server that holds one. */
export interface Destination {
  send(request: Buffer): Promise<Receipt>;
  /** Waits until what was sent shows in answers. */
  settle(): Promise<void>;
  close(): Promise<void>;
}

/** `live`: others are sending too, so the backlog may never be empty. It is then enough that it stops shrinking. */
async function untilAccounted(ask: () => Promise<Health>, live: boolean): Promise<void> {
  let last = { backlog: Infinity, at: performance.now() };
  for (let { backlog } = await ask(); backlog > 0; { backlog } = await ask()) {
    if (live && backlog > last.backlog) return;
    if (backlog < last.backlog) last = { backlog, at: performance.now() };
    if (performance.now() - last.at > STALLED_MS)
      throw new UserError("the spans are stored, but accounting for them is held up");
    await setTimeout(POLL_MS);
  }
}

export async function ownDirectory(
  directory: string,
  wanted: Rules | undefined,
): Promise<Destination & { store: Store }> {
  const { location, rules, release } = claimDirectory(directory, wanted);
  withdraw(directory);
  const store = openStore(location);
  const accountant = await startThread("accountant", { location, rules } satisfies AccountantOptions);
  const receiver = new Receiver(store, rules, Infinity);
  return {
    store,
    send: (request) => receiver.export("traces", request, "protobuf"),
    settle: () => untilAccounted(() => health(store, Date.now()), false),
    async close() {
      await receiver.close();
      await store.close();
      await accountant.stop();
      release();
    },
  };
}

function runningServer({ otlpHttp, dashboard }: Addresses): Destination {
  const ask = (url: string, init?: RequestInit): Promise<Response> =>
    fetch(url, init).catch(() => {
      throw new UserError(`the server at ${dashboard} stopped answering. Run this again: no span counts twice.`);
    });
  return {
    async send(request) {
      const init = { method: "POST", headers: { "content-type": "application/x-protobuf" }, body: request as BodyInit };
      for (const until = performance.now() + STALLED_MS; ; ) {
        const response = await ask(`${otlpHttp}/v1/traces`, init);
        const body = Buffer.from(await response.arrayBuffer());
        if (response.ok) return receiptOf(body);
        if (response.status !== 503) throw new UndecodableError(causeOf(body));
        if (performance.now() > until) throw new UserError(`the server keeps refusing: ${causeOf(body)}`);
        await setTimeout(1000 * Number(response.headers.get("retry-after")));
      }
    },
    settle: () => untilAccounted(async () => (await ask(`${dashboard}/api/health`)).json(), true),
    close: async () => {},
  };
}

export async function destinationFor(directory: string, rules: Rules | undefined): Promise<Destination> {
  try {
    return await ownDirectory(directory, rules);
  } catch (error) {
    const addresses = error instanceof DirectoryInUseError ? announced(directory) : undefined;
    if (!addresses) throw error;
    return runningServer(addresses);
  }
}
