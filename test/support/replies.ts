import { replyTypes } from "../../collector/receiver/replies";

export function readReceipt(body) {
  const { partialSuccess } = replyTypes.lookupType("Response").decode(body);
  return { rejected: Number(partialSuccess?.rejected ?? 0), errorMessage: partialSuccess?.errorMessage ?? "" };
}

export const readCause = (body) => replyTypes.lookupType("Status").decode(body).message;
