import type { Config } from "../../lib/config/schema";
import { type Location, openStore } from "../../lib/store/place";
import { closeHttp, listen } from "../listen";
import { runThread } from "../thread";
import { startOtlpGrpcServer } from "./grpc";
import { createOtlpHttpServer } from "./http";
import { Receiver } from "./receiver";

export interface ReceiverOptions {
  location: Location;
  config: Config;
  host: string;
  otlpHttpPort: number;
  otlpGrpcPort: number;
}

await runThread(async ({ location, config, host, otlpHttpPort, otlpGrpcPort }: ReceiverOptions) => {
  const store = await openStore(location);
  const receiver = new Receiver(store, location.rules, config.otlp.maxBacklog);
  const http = createOtlpHttpServer(receiver, config);
  const otlpHttp = await listen(http, host, otlpHttpPort, "--otlp-http-port");
  const grpc = await startOtlpGrpcServer(receiver, host, otlpGrpcPort);
  return {
    ready: { otlpHttp, otlpGrpc: grpc.ready },
    async stop() {
      await Promise.all([closeHttp(http), grpc.stop()]);
      await receiver.close();
      await store.close();
    },
  };
});
