/** An accountant also keeps dead letters and alerts, if no other does. */
export const ROLES = ["collector", "accountant", "dashboard"] as const;
export type Role = (typeof ROLES)[number];
