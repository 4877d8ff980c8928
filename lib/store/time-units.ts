/** One second, in the microseconds that the store uses for times. */
export const SECOND = 1e6;

/** These lengths are in seconds. Multiply them by `SECOND` to get microseconds. */
export const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
