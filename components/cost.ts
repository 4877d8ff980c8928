import { formatDuration, formatNumber, UNKNOWN } from "@/lib/format";

/** How cost is shown: in the user's unit when anything has a price, and otherwise in time worked. */
export interface Pricing {
  priced: boolean;
  /** Formats an amount in the user's unit, or else in milliseconds of work. */
  format(amount: number | null): string;
  /** Picks the cost or the time worked, whichever is shown. */
  of(cost: number, workMs: number): number;
  sort: "cost" | "work";
}

export function choosePricing(priced: boolean, unit: string | undefined): Pricing {
  if (!priced) return { priced, format: formatDuration, of: (_, workMs) => workMs, sort: "work" };
  const format = (amount: number | null): string =>
    amount === null ? UNKNOWN : [formatNumber(amount), unit].filter(Boolean).join("\u00a0");
  return { priced, format, of: (cost) => cost, sort: "cost" };
}
