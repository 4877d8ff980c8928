import type { Run, Scenario } from "../harness/run";
import { get, mix, post } from "./requests";
import { startCarts, startGoService, startMailer } from "./services";

async function playThrottling(run: Run, settings: Record<string, string>): Promise<void> {
  const { carts, aws } = await startCarts(run, settings);
  const [throttled, broken] = ["ProvisionedThroughputExceededException", "InternalServerError"];
  const cases = [
    [],
    [throttled],
    [],
    [broken, "ThrottlingException"],
    Array(3).fill(throttled),
    [],
    Array(3).fill(broken),
  ];
  aws.setFaults({ GetItem: cases, PutItem: [...cases, ["ConditionalCheckFailedException"]] });
  await run.sendTraffic({
    seconds: 8,
    perSecond: 10,
    makeRequest: mix(get(carts, "/carts/{id}"), post(carts, "/carts")),
  });
}

const aws: Scenario = {
  about: "A stand-in for DynamoDB throttles and fails calls. The AWS SDK retries them inside one span of otelaws.",
  play: (run) => playThrottling(run, {}),
};

const awsWithHttp: Scenario = {
  about:
    "A stand-in for DynamoDB throttles and fails calls. The AWS SDK sends through otelhttp, so each try has a span.",
  play: (run) => playThrottling(run, { TRACE_AWS_HTTP: "on" }),
};

const jobs: Scenario = {
  about:
    "A worker takes receipts from a stand-in for SQS. Some succeed at once, some succeed on redelivery, and some are dead-lettered after three deliveries.",
  limit:
    "otelaws makes no span for the handling of a message, and records no message id. Each call of the worker is a trace of its own, so the spans do not show which deliveries are one job.",
  async play(run) {
    const payments = await startGoService(run, "payments");
    const cases = [[], [], ["500"], [], [], ["500", "500", "500"]];
    payments.setFaults({ receipts: cases });
    const { carts, aws } = await startCarts(run);
    await startMailer(run, aws, payments);
    await run.sendTraffic({ seconds: 10, perSecond: 6, makeRequest: post(carts, "/receipts") });
    // Each six messages have three redeliveries: one for the third message, and two for the sixth.
    await run.waitUntil("every message has had its last delivery", ({ jobs }) => {
      const { done = 0, failed = 0, redeliveries = 0 } = jobs["send receipt"] ?? {};
      return done + failed === 60 && redeliveries >= 30;
    });
  },
};

export const awsScenarios: Record<string, Scenario> = { aws, "aws-http": awsWithHttp, jobs };
