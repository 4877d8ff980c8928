// Runs a forwarder in the test's own process, against a real store and a real HTTP server.
import { onTestFinished } from "vitest";
import { Forwarder } from "../../collector/forwarder/forwarder";
import { openExporter } from "../../collector/forwarder/open-exporter";
import { Backend } from "./backend";
import { RetentionTestApp } from "./retained";
import { T0 } from "./spans";
import { QUICK } from "./test-ledger";

export async function startBackend() {
  const backend = await new Backend().start();
  onTestFinished(() => backend.stop());
  return backend;
}

/** A trace id whose rank is `rank`, so a sampler keeps it if its share is above that. */
export const traceIdWithRank = (number, rank) =>
  number.toString(16).padStart(18, "0") +
  (2n ** 56n - BigInt(Math.round(rank * 2 ** 56))).toString(16).padStart(14, "0");

/** The file must call `withFakedDate`. */
export async function openForwarding(settings = {}, config = {}) {
  const backend = await startBackend();
  const forward = [{ name: "store", url: backend.url, ...settings }];
  const app = (await RetentionTestApp.open({ forward, ...config }, { tuning: QUICK })).at(T0);
  app.destinations = ["store"];
  const [destination] = app.config.forward;
  const exporter = openExporter(destination, "test");
  onTestFinished(() => exporter.close());
  const state = async () => (await app.ask("forwarding")).destinations[0];
  /** Each call uses a new forwarder unless it is given one, so nothing depends on what a forwarder holds in memory. */
  const createForwarder = () => new Forwarder(app.store, destination, exporter, T0);
  const run = async (forwarder = createForwarder()) => {
    while (await forwarder.runRound(new AbortController().signal));
    return state();
  };
  /** Sends the traces, lets the wait of a sampled destination pass, and forwards. */
  const pass = async (...traces) => {
    await app.take(...traces);
    await app.at(app.now + 31_000).settle();
    return run();
  };
  return { app, backend, createForwarder, run, pass, state };
}
