// Dead letters are read by people and grouped by cause, so their secrets become labels and not hashes.

import { escapes } from "../../masking/encodings";
import { isSecretName, namesNumber } from "../../masking/names";
import { emails } from "../../masking/rules/emails";
import { urlPasswords } from "../../masking/rules/urls";
import { searchWith, withLabels } from "../../masking/text";

const findPlainEmails = searchWith([emails]);
const findEmails = searchWith([emails, escapes(findPlainEmails)]);
const findUrlPasswords = searchWith([urlPasswords]);

export const masked = (text: string): string => withLabels(text);

/** For ids and the names of queues, which must otherwise stay as they are to be matched and searched for. */
export const withoutEmails = (text: string): string => withLabels(text, findEmails);

/** For the name of a queue that may be given as its address. */
export const withoutUrlPasswords = (text: string): string => withLabels(text, findUrlPasswords);

export function maskedHeader(name: string, value: string): string {
  if (isSecretName(name)) return "[secret]";
  return /^\d+$/.test(value) && (namesNumber(name) || /idempoten/i.test(name)) ? value : masked(value);
}
