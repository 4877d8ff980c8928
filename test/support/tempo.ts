import { toRequest } from "./spans";

const base64 = (hex) => hex && Buffer.from(hex, "hex").toString("base64");

export const toTempo = (spans) => ({
  batches: toRequest(
    spans.map(({ span, ...rest }) => ({
      ...rest,
      span: {
        ...span,
        traceId: base64(span.traceId),
        spanId: base64(span.spanId),
        parentSpanId: base64(span.parentSpanId),
      },
    })),
  ).resourceSpans,
});
