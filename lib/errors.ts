/** A failure that the user can mend. Its message says how, and is shown without a stack trace. */
export class UserError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The database cannot be reached just now. */
export class UnavailableError extends UserError {
  readonly unavailable = true;
}

/** Not by its class, of which the dashboard's bundle has a copy of its own. */
export const isUnavailable = (error: unknown): error is UnavailableError =>
  (error as UnavailableError | undefined)?.unavailable === true;
