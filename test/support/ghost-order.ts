// A ghost order is one whose checkout succeeded but whose message was never handled. These functions build its spans
// and judge its dead letter.

import { charge, deliver, publish, server, trace } from "./spans";
import { TestApp } from "./test-app";

export const COMPLETE = { sources: { default: "complete" } };
export const ID = { "messaging.message.id": "m1" };
const FAILED = { ...ID, $error: true };

/** Builds a checkout that answers 200, and whose message gets these deliveries. */
export const ghostOrder = (deliveries, values = {}) =>
  trace(
    server("POST /checkout", [0, 20], { "operation.id": "order-1", "http.response.status_code": 200, ...values }, [
      publish([5, 10], ID, deliveries),
    ]),
  );
export const failing = (calls, values = {}, at = 100) => deliver([at, at + 200], { ...FAILED, ...values }, calls);
export const refused = (at = 100) => failing([charge([at + 1, at + 5], "ECONNREFUSED")], {}, at);
export const timedOut = (values, beneath = [], at = 100) =>
  failing([charge([at + 1, at + 50], "TimeoutError", values, beneath)], {}, at);

export async function importAndJudge(spans, letter, config = COMPLETE, rules = {}) {
  const app = await (await TestApp.open(config, rules)).take(spans);
  await app.import(letter);
  const { deadLetter, defect, intent, effect } = await app.ask("show", { id: 1 });
  return { app, ...deadLetter, answers: [defect.answer, intent.answer, effect.answer], evidence: effect.evidence };
}
