/** The values of `--role`. A process with the accountant role also runs the scheduler, unless another process does. */
export const ROLES = ["collector", "accountant", "dashboard"] as const;
export type ProcessRole = (typeof ROLES)[number];
