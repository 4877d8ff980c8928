import { z } from "zod";
import { parseDuration } from "../duration";
import { section } from "../schema-parts";

const UNITS = { kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 };
const SIZE = /^(\d+(?:\.\d+)?) ?([kKmMgGtT]i?[bB])$/;
const A_SIZE = "expected a size with its unit, such as 500MB or 20GB";

const size = z
  .string(A_SIZE)
  .regex(SIZE, A_SIZE)
  .transform((written) => {
    const [, amount, unit = ""] = SIZE.exec(written) ?? [];
    return Number(amount) * UNITS[unit.toLowerCase() as keyof typeof UNITS];
  });

const AN_AGE = "expected a time with its unit, such as 90min, 12h or 400d. Write months and years as days";

const age = z
  .string(AN_AGE)
  .superRefine((written, context) => {
    const [, amount] = /^([\d.]+) ?m$/i.exec(written) ?? [];
    const message = amount
      ? `${written} could mean minutes or months. Write ${amount}min for minutes, or ${Math.round(Number(amount) * 30.4)}d for months`
      : AN_AGE;
    if (amount || parseDuration(written) === undefined) context.addIssue({ code: "custom", message });
  })
  .transform((written) => parseDuration(written) as number)
  .pipe(z.number().min(600_000, "it must be at least 10 minutes"));

/** "never" becomes null. */
const ageOrNever = z.preprocess((written) => (written === "never" ? null : written), age.nullable());

export const retentionSchema = section({
  spans: age.prefault("14d"),
  /** How long totals are kept, counted from when their period's spans are removed. */
  totals: age.prefault("400d"),
  /** How long a dead letter is kept after it was closed. */
  deadLetters: ageOrNever.prefault("90d"),
  /** The same for a closed dead letter whose original Goodput holds, which may be the only copy of the message. */
  originals: ageOrNever.prefault("never"),
  size: size.optional(),
});
