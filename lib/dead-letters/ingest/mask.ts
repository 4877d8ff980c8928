// People read dead letters, and dead letters are grouped by cause. So a secret in one is replaced by a label, and not
// by a hash.

import { createEscapesRule } from "../../masking/encodings";
import { isIdOrTimeName, isSecretName } from "../../masking/names";
import { emails } from "../../masking/rules/emails";
import { urlPasswords } from "../../masking/rules/urls";
import { createSearch, maskWithLabels } from "../../masking/text";

const findPlainEmails = createSearch([emails]);
const findEmails = createSearch([emails, createEscapesRule(findPlainEmails)]);
const findUrlPasswords = createSearch([urlPasswords]);

export const maskSecrets = (text: string): string => maskWithLabels(text);

/**
 * Masks only email addresses. Ids and queue names must otherwise stay unchanged, so that they can be matched and
 * searched for.
 */
export const maskEmails = (text: string): string => maskWithLabels(text, findEmails);

/** Masks only URL passwords, for a queue name that may be written as an address. */
export const maskUrlPasswords = (text: string): string => maskWithLabels(text, findUrlPasswords);

export function maskHeader(name: string, value: string): string {
  if (isSecretName(name)) return "[secret]";
  return /^\d+$/.test(value) && (isIdOrTimeName(name) || /idempoten/i.test(name)) ? value : maskSecrets(value);
}
