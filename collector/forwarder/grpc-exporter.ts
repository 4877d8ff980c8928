import { Client, compressionAlgorithms, credentials, Metadata, type ServiceError, status } from "@grpc/grpc-js";
import type { Destination } from "../../lib/config/forward";
import { decodeRefusal, decodeSuccess, GRPC_PATHS } from "../receiver/replies";
import type { Exporter, ExportFailure, TlsFiles } from "./exporter";

const RETRYABLE = [
  status.CANCELLED,
  status.DEADLINE_EXCEEDED,
  status.ABORTED,
  status.OUT_OF_RANGE,
  status.UNAVAILABLE,
  status.DATA_LOSS,
];
const MISCONFIGURED = [status.UNAUTHENTICATED, status.PERMISSION_DENIED, status.UNIMPLEMENTED];

const identity = (bytes: Buffer): Buffer => bytes;

function classifyError({ code, details }: ServiceError, retryAfterMs: number | undefined): ExportFailure["kind"] {
  if (MISCONFIGURED.includes(code)) return "misconfigured";
  // grpc-js reports a connection that breaks during a call as INTERNAL, although the server gave no such answer.
  if (RETRYABLE.includes(code) || (code === status.INTERNAL && /RST_STREAM/.test(details))) return "unavailable";
  if (code !== status.RESOURCE_EXHAUSTED) return "refused";
  if (retryAfterMs !== undefined) return "unavailable";
  return /larger than|exceeds maximum size/i.test(details) ? "tooLarge" : "refused";
}

function toFailure(error: ServiceError): ExportFailure {
  const [details] = error.metadata.get("grpc-status-details-bin") as Buffer[];
  const retryAfterMs = details && decodeRefusal(details, "protobuf").retryAfterMs;
  const cause = `the call ended with ${status[error.code]} (${error.details.replace(/\.? Resolution note:.*/s, "")})`;
  return { kind: classifyError(error, retryAfterMs), cause, retryAfterMs };
}

export function openGrpcExporter({ url, headers, compression }: Destination, { ca, cert, key }: TlsFiles): Exporter {
  const { protocol, hostname, port } = new URL(url);
  const isSecure = protocol === "https:";
  const client = new Client(
    `dns:${hostname}:${port || (isSecure ? 443 : 80)}`,
    isSecure ? credentials.createSsl(ca, key, cert) : credentials.createInsecure(),
    {
      "grpc.default_compression_algorithm": compressionAlgorithms[compression === "gzip" ? "gzip" : "identity"],
      "grpc.max_reconnect_backoff_ms": 5000,
      "grpc.service_config_disable_resolution": 1,
      "grpc.enable_http_proxy": 0,
      "grpc.enable_channelz": 0,
    },
  );
  const metadata = Metadata.fromHttp2Headers(headers);
  return {
    send: ({ signal, body, timeoutMs }) =>
      new Promise((resolve) => {
        const options = { deadline: Date.now() + timeoutMs };
        client.makeUnaryRequest(
          GRPC_PATHS[signal],
          identity,
          identity,
          body,
          metadata.clone(),
          options,
          (error, reply) =>
            resolve(
              error ? toFailure(error) : { kind: "accepted", ...decodeSuccess(reply as Buffer, signal, "protobuf") },
            ),
        );
      }),
    close: () => client.close(),
  };
}
