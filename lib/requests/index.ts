import { ACCESS_REQUESTS } from "./access";
import { ALERT_REQUESTS } from "./alerts";
import { DEAD_LETTER_REQUESTS } from "./dead-letters";
import { DIAGNOSIS_REQUESTS } from "./diagnosis";
import { STORAGE_REQUESTS } from "./storage";

/** Every request that the API and the command line share. Each is validated and answered in one place. */
export const REQUESTS = {
  ...DEAD_LETTER_REQUESTS,
  ...ALERT_REQUESTS,
  ...DIAGNOSIS_REQUESTS,
  ...STORAGE_REQUESTS,
  ...ACCESS_REQUESTS,
};

export type RequestName = keyof typeof REQUESTS;
export type AnswerTo<Name extends RequestName> = Awaited<ReturnType<(typeof REQUESTS)[Name]["answer"]>>;
