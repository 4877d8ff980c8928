// People read dead letters, and dead letters are grouped by cause. So a secret in one is replaced by a label, and not
// by a hash.

import { escapes } from "../../masking/encodings";
import { isSecretName, namesNumber } from "../../masking/names";
import { emails } from "../../masking/rules/emails";
import { urlPasswords } from "../../masking/rules/urls";
import { searchWith, withLabels } from "../../masking/text";

const findPlainEmails = searchWith([emails]);
const findEmails = searchWith([emails, escapes(findPlainEmails)]);
const findUrlPasswords = searchWith([urlPasswords]);

export const masked = (text: string): string => withLabels(text);

/**
 * Masks only email addresses. Ids and queue names must otherwise stay unchanged, so that they can be matched and
 * searched for.
 */
export const maskEmails = (text: string): string => withLabels(text, findEmails);

/** Masks only URL passwords, for a queue name that may be written as an address. */
export const maskUrlPasswords = (text: string): string => withLabels(text, findUrlPasswords);

export function maskHeader(name: string, value: string): string {
  if (isSecretName(name)) return "[secret]";
  return /^\d+$/.test(value) && (namesNumber(name) || /idempoten/i.test(name)) ? value : masked(value);
}
