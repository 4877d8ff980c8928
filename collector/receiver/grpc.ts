import {
  type handleUnaryCall,
  logVerbosity,
  Metadata,
  Server,
  ServerCredentials,
  ServerInterceptingCall,
  type ServerInterceptor,
  type StatusObject,
  setLogVerbosity,
} from "@grpc/grpc-js";
import { SIGNALS, type Signal } from "../../lib/config/forward";
import { type Security, urlScheme } from "../gate/security";
import { drain, formatAuthority, toListenError } from "../listen";
import type { RunningThread } from "../thread";
import { loadDecompressor } from "./decompress";
import type { Receiver } from "./receiver";
import { MAX_BODY_BYTES, type Refusal, tooBusy } from "./refusal";
import { encodeRefusal, encodeSuccess, GRPC_PATHS } from "./replies";
import type { CheckSender } from "./senders";

const MAX_CALLS = 256;

const identity = (bytes: Buffer): Buffer => bytes;

function toGrpcStatus(refusal: Refusal): StatusObject {
  const metadata = new Metadata();
  metadata.set("grpc-status-details-bin", encodeRefusal(refusal, "protobuf"));
  return { code: refusal.grpc, details: refusal.message, metadata };
}

const refuseCall = (receiver: Receiver, path: string, error: unknown): StatusObject =>
  toGrpcStatus(receiver.refuse(path === GRPC_PATHS.traces ? "traces" : undefined, error));

/**
 * grpc-js reads a whole message before it calls the handler. This interceptor runs earlier, so that a call is counted,
 * authenticated and perhaps refused before its message is read.
 */
function limitCalls(receiver: Receiver, checkSender: CheckSender): ServerInterceptor {
  let calls = 0;
  return ({ path }, call) =>
    new ServerInterceptingCall(call, {
      start(next) {
        const admitted = ++calls <= MAX_CALLS;
        next({
          onReceiveMetadata(metadata, proceed) {
            (admitted ? checkSender((name) => metadata.get(name)[0]?.toString()) : Promise.reject(tooBusy())).then(
              () => proceed(metadata),
              (error) => call.sendStatus(refuseCall(receiver, path, error)),
            );
          },
          // Called once at the end of every call, however it ends.
          onCancel: () => calls--,
        });
      },
    });
}

interface DecompressingCall {
  /** A message begins with a header of five bytes. */
  decompressMessage(message: Buffer, coding: string): Buffer | Promise<Buffer>;
}

/**
 * grpc-js knows only gzip and deflate, and has no public way to add a compression. So this replaces a private method of the
 * call. It must be the first interceptor, which is given the library's own call.
 */
const addDecompressors =
  (receiver: Receiver): ServerInterceptor =>
  ({ path }, call) => {
    const own = call as unknown as DecompressingCall;
    const builtIn = own.decompressMessage.bind(own);
    own.decompressMessage = (message, coding) =>
      coding === "identity" || coding === "gzip"
        ? builtIn(message, coding)
        : loadDecompressor(coding)
            .then((decompress) => decompress(message.subarray(5)))
            .catch((error) => Promise.reject(refuseCall(receiver, path, error)));
    return new ServerInterceptingCall(call);
  };

function createHandler(receiver: Receiver, signal: Signal): handleUnaryCall<Buffer, Buffer> {
  return async ({ request }, reply) => {
    const reservation = receiver.reserveMemory();
    try {
      if (signal === "traces") await receiver.admit();
      reservation.add(request.length);
      reply(null, encodeSuccess(await receiver.export(signal, request, "protobuf"), signal, "protobuf"));
    } catch (error) {
      reply(toGrpcStatus(receiver.refuse(signal, error)));
    } finally {
      reservation.release();
    }
  };
}

/** Browsers cannot speak plain-text HTTP/2, so this port needs no check of Host or Origin. */
export async function startOtlpGrpcServer(
  receiver: Receiver,
  host: string,
  port: number,
  { tls }: Security,
  checkSender: CheckSender,
): Promise<RunningThread<string>> {
  setLogVerbosity(logVerbosity.NONE);
  const server = new Server({
    "grpc.max_receive_message_length": MAX_BODY_BYTES,
    "grpc.enable_channelz": 0,
    "grpc-node.flow_control_window": 1024 * 1024,
    interceptors: [addDecompressors(receiver), limitCalls(receiver, checkSender)],
  });
  for (const signal of SIGNALS)
    server.register(GRPC_PATHS[signal], createHandler(receiver, signal), identity, identity, "unary");

  const credentials = tls
    ? ServerCredentials.createSsl(null, [{ cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) }])
    : ServerCredentials.createInsecure();
  const bound = await new Promise<number>((resolve, reject) =>
    server.bindAsync(formatAuthority(host, port), credentials, (error, actual) =>
      error ? reject(toListenError(error, host, port, "--otlp-grpc-port")) : resolve(actual),
    ),
  );
  return {
    ready: `${urlScheme({ tls })}://${formatAuthority(host, bound)}`,
    stop: () =>
      drain(
        (done) => server.tryShutdown(done),
        () => server.forceShutdown(),
      ),
  };
}
