import { Vocabulary } from "../../lib/ledger/facts/vocabulary";
import { Rejections } from "../../lib/spans/errors";
import { Intake } from "../../lib/spans/intake";
import { parseJson } from "../../lib/spans/json";
import { Masker } from "../../lib/spans/mask";
import { readJsonRequest } from "../../lib/spans/otlp-json";
import { joinBatches } from "../../lib/spans/packed";
import { messages } from "../../lib/spans/protobuf";
import { Unpacker } from "../../lib/spans/unpacker";

/**
 * Runs a request through intake, and returns what would be stored, decoded again. The request may be protobuf bytes,
 * JSON text or a JSON object.
 */
export function runIntake(request, { key = "key", mapping } = {}) {
  const rejections = new Rejections();
  const json = typeof request === "string" ? parseJson(request) : request;
  const sent = Buffer.isBuffer(request) ? request : messages.request.encode(readJsonRequest(json, rejections));
  const packed = joinBatches(
    new Intake(new Masker(Buffer.from(key), new Vocabulary(mapping).idKeys)).take(sent, rejections),
  );
  const unpacker = new Unpacker();
  const spans = [];
  unpacker.walk(packed, () => spans.push(unpacker.decode()));
  return {
    sent,
    packed,
    bytes: Buffer.concat([packed.dense, packed.sparse]),
    spans,
    rejected: rejections.count,
    message: rejections.message,
  };
}
