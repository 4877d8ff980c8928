/** A failure that the user can fix. Its message says how, and is shown without a stack trace. */
export class UserError extends Error {}

export const toErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The database cannot be reached at the moment. */
export class UnavailableError extends UserError {
  readonly unavailable = true;
}

/** Tests a property and not `instanceof`, because the dashboard's bundle has its own copy of the class. */
export const isUnavailable = (error: unknown): error is UnavailableError =>
  (error as UnavailableError | undefined)?.unavailable === true;
