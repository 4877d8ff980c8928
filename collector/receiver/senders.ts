import { Authenticator, type CachePolicy } from "../../lib/access/authenticator";
import type { Store } from "../../lib/store/store";
import { FORWARDER_HEADER } from "../forwarder/exporter";
import type { Security } from "../gate/security";
import { Refusal } from "./refusal";

/** Exporters send too often to query the store each time, so a removed token can still send for `maxAgeMs`. */
const CACHE_POLICY: CachePolicy = { maxAgeMs: 2000, whileUnavailable: true };

/** Rejects with a Refusal unless the sender of a request with these headers may send spans. */
export type CheckSender = (readHeader: (name: string) => string | undefined) => Promise<void>;

export function createSenderCheck(store: Store, { required, ownerToken }: Security, forwarderId: string): CheckSender {
  const authenticator = new Authenticator(() => store, ownerToken);
  return async (readHeader) => {
    if (readHeader(FORWARDER_HEADER) === forwarderId)
      throw new Refusal("ownSpans", "this address is Goodput itself: set the url under forward to your trace store");
    if (!required) return;
    const sender = await authenticator.findByToken(readHeader("authorization"), CACHE_POLICY);
    if (!sender)
      throw new Refusal(
        "unauthenticated",
        "send an ingest token: set OTEL_EXPORTER_OTLP_HEADERS to Authorization=Bearer%20TOKEN",
      );
    if (sender.role === "viewer") throw new Refusal("forbidden", "a viewer's token cannot send spans");
  };
}
