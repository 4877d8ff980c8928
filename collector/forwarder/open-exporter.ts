import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import type { Destination } from "../../lib/config/forward";
import { toErrorMessage, UserError } from "../../lib/errors";
import { cleanMessage, type Exporter, FORWARDER_HEADER, type TlsFiles } from "./exporter";
import { openGrpcExporter } from "./grpc-exporter";
import { openHttpExporter } from "./http-exporter";

export function readTlsFiles({ name, tls = {} }: Destination): TlsFiles {
  try {
    const [ca, cert, key] = [tls.caFile, tls.certFile, tls.keyFile].map((file) =>
      file ? readFileSync(file) : undefined,
    );
    createSecureContext({ ca, cert, key });
    return { ca, cert, key };
  } catch (error) {
    throw new UserError(`cannot use the TLS files of the destination ${name}: ${toErrorMessage(error)}`);
  }
}

export function openExporter(destination: Destination, forwarderId: string): Exporter {
  const { protocol, headers } = destination;
  const open = protocol === "grpc" ? openGrpcExporter : openHttpExporter;
  const { send, close } = open(
    { ...destination, headers: { ...headers, [FORWARDER_HEADER]: forwarderId } },
    readTlsFiles(destination),
  );
  return {
    close,
    async send(request) {
      const result = await send(request);
      return result.kind === "accepted"
        ? { ...result, errorMessage: cleanMessage(result.errorMessage, headers) }
        : { ...result, cause: cleanMessage(result.cause, headers) };
    },
  };
}
