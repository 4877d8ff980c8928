import { z } from "zod";
import { duration, section } from "./parts";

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

const age = duration.pipe(z.number().min(600_000, "it must be at least 10 minutes"));

export const retentionSchema = section({
  spans: age.prefault("14d"),
  /** From when a period's spans go. */
  totals: age.prefault("400d"),
  size: size.optional(),
});
