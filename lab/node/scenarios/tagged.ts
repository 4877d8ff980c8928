import type { Run, Scenario } from "../../harness/run";
import { Deployment } from "../deployment";
import { checkOut, mixRequests } from "../requests";

const FAULT = "Payments answers 500 for 3 s, and users send a failed order up to three times.";

async function playCheckouts(run: Run, TAGGING: string): Promise<void> {
  const deployment = await Deployment.create(run);
  const payments = await deployment.startWebService("payments");
  const { url } = await deployment.startWebService("shop", { TAGGING, PAYMENTS_URLS: payments.url });
  await Promise.all([
    run.sendTraffic({ seconds: 12, perSecond: 5, tries: 3, makeRequest: mixRequests(url, [checkOut]) }),
    deployment.scheduleFault("payments-fail", 3, 6),
  ]);
}

export const taggedScenarios: Record<string, Scenario> = {
  tagged: {
    about: `The checkout uses operation() and attempt() of goodput/instrument. ${FAULT}`,
    tagged: true,
    // `operation()` makes a wrapper, so its INSERT and its charge are each tried again.
    retriesPerResubmit: 2,
    play: (run) => playCheckouts(run, "module"),
  },

  "tagged-attribute": {
    about: `The checkout sets operation.id on the active span. ${FAULT}`,
    tagged: true,
    play: (run) => playCheckouts(run, "attribute"),
  },
};
