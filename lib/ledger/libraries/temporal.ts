import type { Library } from "./library";

export const temporal: Library = {
  name: "Temporal",
  messageIds: [
    [
      ["temporalWorkflowID", "temporalWorkflowId", "workflowId"],
      ["temporalRunID", "run_id", "runId"],
      ["temporalActivityID", "temporalActivityId", "activityId"],
    ],
  ],
  spans: [
    { name: /^StartActivity:(.+)/i, means: { kind: "producer" }, captures: "destination" },
    { name: /^RunActivity:(.+)/i, means: { kind: "consumer" }, captures: "destination" },
  ],
};
