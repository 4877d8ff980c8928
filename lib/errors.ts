/** A failure that the user can mend. Its message says how, and is shown without a stack trace. */
export class UserError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
