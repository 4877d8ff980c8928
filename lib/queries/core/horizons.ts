/** An operation that was active this recently may have spans still on their way. */
export const PROVISIONAL_MS = 30_000;

/** SDKs export every 5 seconds, so the most recent period of this length always lacks some spans. */
export const EXPORT_DELAY_MS = 6000;
