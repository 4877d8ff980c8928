import type { Run, Scenario } from "../../harness/run";
import { Deployment } from "../deployment";
import { checkOut, mixRequests } from "../requests";

const ORDERS = 60;
/** Of ten receipts, the mail provider refuses two once, and fails one on all three runs. */
const REDELIVERIES = (ORDERS / 10) * (2 + 2);

/** Waits until each checkout's receipt has had its last run. */
export const waitForReceipts = (run: Run, redeliveries = 0): Promise<void> =>
  run.waitUntil("every receipt has ended", ({ requests, jobs: { "send receipt": receipts } }) => {
    if (receipts?.redeliveries !== redeliveries) return false;
    return receipts.done + receipts.failed === requests["POST /checkout"]?.answered;
  });

async function playJobs(run: Run, env: Record<string, string>): Promise<void> {
  const deployment = await Deployment.create(run);
  const [payments, queue] = await Promise.all([deployment.startWebService("payments"), deployment.startWorker(env)]);
  const { url } = await deployment.startWebService("shop", { ...queue, PAYMENTS_URLS: payments.url });
  deployment.switchOn("mail-fail");
  await run.sendTraffic({ seconds: 10, perSecond: ORDERS / 10, makeRequest: mixRequests(url, [checkOut]) });
  await waitForReceipts(run, REDELIVERIES);
}

export const jobScenarios: Record<string, Scenario> = {
  jobs: {
    about:
      "Each checkout adds a BullMQ job. Of ten jobs, two succeed on their second run, one fails all three runs, and " +
      "one fails with an error that is not retried.",
    play: (run) => playJobs(run, {}),
  },

  "jobs-untraced": {
    about: "The same jobs as in the jobs scenario run without bullmq-otel.",
    limit:
      "Without bullmq-otel, a job has no span. Each call that a job makes starts a trace of its own, so nothing shows " +
      "which calls belong to one job, or that a run is a redelivery.",
    play: (run) => playJobs(run, { QUEUE_TELEMETRY: "off" }),
  },
};
