import { trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { attempt, operation } from "../lib/instrument";
import { type BenchOptions, timeInMs } from "./measure";

/** Measures the cost of a call to `goodput/instrument`, and of a bare span of the same SDK for comparison. */
export async function instrument({ spans }: BenchOptions): Promise<void> {
  new NodeTracerProvider().register();
  const tracer = trace.getTracer("bench");
  const timeCalls = async (work: (at: number) => unknown): Promise<object> => {
    const ms = await timeInMs(async () => {
      for (let at = 0; at < spans; at++) work(at);
    });
    return { "µs a call": Number(((1000 * ms) / spans).toFixed(1)) };
  };
  console.table({
    "bare span": await timeCalls(() => tracer.startActiveSpan("bare", (span) => span.end())),
    operation: await timeCalls((at) => operation({ id: `order-${at}`, name: "checkout" }, () => at)),
    attempt: await operation({ id: "order", name: "checkout" }, () =>
      timeCalls((at) => attempt({ number: 1, name: "charge" }, () => at)),
    ),
  });
}
