import { isIdOrTimeName } from "../names";
import { forEachMatch, type MaskingRule, matchFrom, textBefore } from "../rule";

const START = /(?<![A-Za-z\d])[2-6]\d{3}(?=[ .+-]?\d{4})/g;
/** The ways in which a card number is printed: in one piece, in groups of four, or in groups of 4, 6 and the rest. */
const LAYOUTS = [
  /\d{13,19}(?![A-Za-z\d])/y,
  /\d{4}(?:[ .+-]\d{4}){3}[ .+-]\d{3}(?![A-Za-z\d])/y,
  /\d{4}(?:[ .+-]?\d{4}){2}[ .+-]?\d{1,4}(?![A-Za-z\d])/y,
  /\d{4}[ .+-]\d{6}[ .+-]\d{4,5}(?![A-Za-z\d])/y,
];
/** The first digits and the lengths that card networks use. */
const ISSUED =
  /^(?:4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:2[2-7]|3[05689]|[4-6]\d)\d{14}|62\d{15,16}|(?:4\d|6\d)\d{17})$/;
/** Matches what may follow a card number, such as ` 12/29 123`. */
const EXPIRY_AND_CODE = /(?: \d{2,4}(?:\/\d{2,4})?(?![\w:-])){0,3}/y;
/** Matches the text before digits that belong to a fraction, a UUID, a traceparent, or a hash that the masker wrote. */
const PART_OF_LONGER_VALUE = /(?:\d\.|\b[\da-f]{8}-(?:[\da-f]{4}-){0,3}|[\da-f]{32}-|masked-)$/i;
/** Captures the name at the end of text such as `"orderId":"` or `order_id = `. */
const NAME_BEFORE = /([A-Za-z][\w.-]*)[\\"'`]*(?: ?[=:] ?| in ?\(| )[\\"']*$/i;

function passesLuhn(digits: string): boolean {
  let total = 0;
  for (let at = 0; at < digits.length; at++) {
    const digit = Number(digits[digits.length - 1 - at]) * (1 + (at % 2));
    total += digit > 9 ? digit - 9 : digit;
  }
  return total % 10 === 0;
}

export const isCard = (digits: string): boolean => ISSUED.test(digits) && passesLuhn(digits);

export const cards: MaskingRule = {
  clues: [
    "0".repeat(13),
    ...[..." .+-"].flatMap((gap) => [`0000${gap}0000${gap}0`, `0000${gap}000000`, `00000000${gap}0000`]),
  ],
  find(text, report) {
    forEachMatch(text, START, ({ index }) => {
      const number = LAYOUTS.map((layout) => matchFrom(text, layout, index)?.[0]).find(
        (printed) => printed && isCard(printed.replace(/\D/g, "")),
      );
      if (!number) return index;
      const preceding = textBefore(text, index, 48);
      if (PART_OF_LONGER_VALUE.test(preceding) || isIdOrTimeName(NAME_BEFORE.exec(preceding)?.[1] ?? "")) return index;
      const end = index + number.length + (matchFrom(text, EXPIRY_AND_CODE, index + number.length)?.[0].length ?? 0);
      report(index, end, "card");
      return end;
    });
  },
};
