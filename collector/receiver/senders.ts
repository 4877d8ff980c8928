import { Authenticator, type Trust } from "../../lib/access/authenticator";
import type { Store } from "../../lib/store/store";
import type { Security } from "../gate/security";
import { Refusal } from "./refusal";

/** Exporters send too often to ask the store each time, so a token that is removed can send for this long. */
const TRUST: Trust = { forMs: 2000, whileUnavailable: true };

/** Rejects with a Refusal unless this Authorization may send spans. */
export type CheckSender = (authorization: string | undefined) => Promise<void>;

export function createSenderCheck({ records }: Store, { required, ownerToken }: Security): CheckSender {
  const authenticator = new Authenticator(() => records, ownerToken);
  return async (authorization) => {
    if (!required) return;
    const sender = await authenticator.bearerOf(authorization, TRUST);
    if (!sender)
      throw new Refusal(
        "unauthenticated",
        "send an ingest token: set OTEL_EXPORTER_OTLP_HEADERS to Authorization=Bearer%20TOKEN",
      );
    if (sender.role === "viewer") throw new Refusal("forbidden", "a viewer's token cannot send spans");
  };
}
