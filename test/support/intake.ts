import { Vocabulary } from "../../lib/ledger/vocabulary";
import { Rejections } from "../../lib/spans/errors";
import { Intake } from "../../lib/spans/intake";
import { parseJson } from "../../lib/spans/json";
import { Masker } from "../../lib/spans/mask";
import { requestOfJson } from "../../lib/spans/otlp-json";
import { messages } from "../../lib/spans/protobuf";
import { spanOf } from "../../lib/spans/span";

/** What would be stored of protobuf bytes, JSON text or a JSON object, decoded again. */
export function taken(request, { key = "key", mapping } = {}) {
  const rejections = new Rejections();
  const json = typeof request === "string" ? parseJson(request) : request;
  const sent = Buffer.isBuffer(request) ? request : messages.request.encode(requestOfJson(json, rejections));
  const { bytes } = new Intake(new Masker(Buffer.from(key), new Vocabulary(mapping).idKeys)).take(sent, rejections);
  const spans = messages.request
    .decode(bytes)
    .resourceSpans.flatMap(({ resource, scopeSpans }) =>
      scopeSpans.flatMap(({ scope, spans }) => spans.map((span) => spanOf(span, resource, scope))),
    );
  return { bytes, spans, rejected: rejections.count, message: rejections.message };
}
