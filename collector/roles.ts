/** An accountant also keeps dead letters and alerts, if no other does. */
export const ROLES = ["collector", "accountant", "dashboard"] as const;
export type ProcessRole = (typeof ROLES)[number];
