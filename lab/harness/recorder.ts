// Receives the applications' OTLP, and keeps it without anything that describes the machine.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { homedir, hostname, tmpdir } from "node:os";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { messages, type OtlpAttribute, type OtlpResourceSpans } from "../../lib/spans/protobuf";

const MACHINE_KEYS = /^(?:host|os|container|cloud|k8s)\.|^process\.(?!runtime\.(?:name|version))/;

const MACHINE_TEXTS: [string, string][] = [
  [PACKAGE_ROOT, "/app"],
  [homedir(), "/home/app"],
  [tmpdir(), "/var/app"],
];
const HOST_NAME = new RegExp(`\\b${hostname()}\\b`, "g");

export const replaceMachineTexts = (text: string): string =>
  MACHINE_TEXTS.reduce((result, [own, plain]) => result.replaceAll(own, plain), text).replace(HOST_NAME, "lab");

function cleanAttributes(attributes: OtlpAttribute[]): void {
  for (const { value } of attributes)
    for (const each of value?.arrayValue?.values ?? [value])
      if (each?.stringValue) each.stringValue = replaceMachineTexts(each.stringValue);
}

export function clean({ resource, scopeSpans }: OtlpResourceSpans): void {
  if (resource) resource.attributes = resource.attributes.filter(({ key }) => !MACHINE_KEYS.test(key));
  cleanAttributes(resource?.attributes ?? []);
  for (const span of scopeSpans.flatMap(({ spans }) => spans)) {
    for (const { attributes } of [span, ...span.events]) cleanAttributes(attributes);
    if (span.status?.message) span.status.message = replaceMachineTexts(span.status.message);
  }
}

export interface Recorder {
  endpoint: string;
  /** Forgets the spans that have arrived so far. */
  clear(): void;
  /** Stops listening, and returns all the spans as one gzipped OTLP request. */
  finish(): Promise<Buffer>;
}

/** If `forwardTo` is the OTLP/HTTP address of a running Goodput, that Goodput gets each request too. */
export async function startRecorder(forwardTo: string | undefined): Promise<Recorder> {
  const resourceSpans: OtlpResourceSpans[] = [];
  const headers = { "content-type": "application/x-protobuf" };
  const server = createServer(async (request, response) => {
    // A process that is killed can leave a request unfinished.
    const sent = await buffer(request).catch(() => undefined);
    if (!sent) return;
    const body = request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    resourceSpans.push(...messages.request.decode(body).resourceSpans);
    if (forwardTo) await fetch(new URL("/v1/traces", forwardTo), { method: "POST", headers, body: body as BodyInit });
    response.writeHead(200, headers).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    clear: () => void resourceSpans.splice(0),
    async finish() {
      server.closeAllConnections();
      await once(server.close(), "close");
      resourceSpans.forEach(clean);
      return gzipSync(messages.request.encode({ resourceSpans }), { level: 9 });
    },
  };
}
