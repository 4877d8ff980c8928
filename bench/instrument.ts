import { trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { attempt, operation } from "../lib/instrument";
import { type Options, timeInMs } from "./measure";

/** What `goodput/instrument` costs, beside a bare span of the same SDK. */
export async function instrument({ spans }: Options): Promise<void> {
  new NodeTracerProvider().register();
  const tracer = trace.getTracer("bench");
  const microseconds = async (work: (at: number) => unknown): Promise<object> => {
    const ms = await timeInMs(async () => {
      for (let at = 0; at < spans; at++) work(at);
    });
    return { "µs a call": Number(((1000 * ms) / spans).toFixed(1)) };
  };
  console.table({
    "bare span": await microseconds(() => tracer.startActiveSpan("bare", (span) => span.end())),
    operation: await microseconds((at) => operation({ id: `order-${at}`, name: "checkout" }, () => at)),
    attempt: await operation({ id: "order", name: "checkout" }, () =>
      microseconds((at) => attempt({ number: 1, name: "charge" }, () => at)),
    ),
  });
}
