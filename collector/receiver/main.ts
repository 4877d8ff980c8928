import type { Config } from "../../lib/config/schema";
import { type Location, openStore } from "../../lib/store/open";
import { readForwarderId } from "../forwarder/exporter";
import type { Security } from "../gate/security";
import { closeHttp, listen } from "../listen";
import { runThread } from "../thread";
import { startOtlpGrpcServer } from "./grpc";
import { createOtlpHttpServer } from "./http";
import { PassThrough } from "./pass-through";
import { recordDowntime } from "./process-log";
import { Receiver } from "./receiver";
import { createSenderCheck } from "./senders";

export interface ReceiverOptions {
  location: Location;
  config: Config;
  security: Security;
  host: string;
  otlpHttpPort: number;
  otlpGrpcPort: number;
}

await runThread(async ({ location, config, security, host, otlpHttpPort, otlpGrpcPort }: ReceiverOptions) => {
  const store = await openStore(location);
  const forwarderId = await readForwarderId(store);
  const receiver = new Receiver(store, location.rules, config.otlp.maxBacklog, new PassThrough(config, forwarderId));
  const checkSender = createSenderCheck(store, security, forwarderId);
  const http = createOtlpHttpServer(receiver, config, security, checkSender);
  await recordDowntime(store, Date.now());
  const otlpHttp = await listen(http, host, otlpHttpPort, "--otlp-http-port");
  const grpc = await startOtlpGrpcServer(receiver, host, otlpGrpcPort, security, checkSender);
  return {
    ready: { otlpHttp, otlpGrpc: grpc.ready },
    async stop() {
      await Promise.all([closeHttp(http), grpc.stop()]);
      await receiver.close();
      await store.close();
    },
  };
});
