import { toErrorMessage } from "../errors";
import { maskWithLabels } from "../masking/text";
import { type BrokerSource, findDeclaration } from ".";

const LONGEST = 500;

/** Returns an error's text with no secret in it. A client library's error may quote the address that it was given. */
export function describeFailure(source: BrokerSource, error: unknown): string {
  const text = toErrorMessage(error instanceof AggregateError ? error.errors[0] : error);
  // The longest secret is replaced first, because it may contain a shorter one.
  const secrets = findDeclaration(source)
    .listSecrets(source)
    .flatMap((secret) => secret || [])
    .sort((a, b) => b.length - a.length);
  return maskWithLabels(secrets.reduce((shown, secret) => shown.replaceAll(secret, "[secret]"), text)).slice(
    0,
    LONGEST,
  );
}
