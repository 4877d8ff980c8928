import { z } from "zod";
import {
  address,
  duration,
  haveDistinctNames,
  numeric,
  oneOrMany,
  percent,
  positive,
  SAME_NAME,
  secret,
  text,
  texts,
} from "../schema-parts";

export const SIGNALS = ["traces", "metrics", "logs"] as const;
export type Signal = (typeof SIGNALS)[number];

const A_SHARE = "expected a percentage from 0% to 100%, such as 5%";

const sample = z.strictObject({
  /** The share of the other traces that is sent beside the operations that matter. */
  rest: percent(A_SHARE).pipe(z.number().max(1, A_SHARE)),
  /** How long spans wait for the rest of their operation before they are judged. */
  wait: duration.pipe(z.number().max(3_600_000, "it must be an hour or less")).prefault("30s"),
  maxSpansPerSecond: positive(1e9).optional(),
});

const destination = z
  .strictObject({
    name: text.max(100).optional(),
    url: address(/^https?$/, "http://tempo:4318"),
    protocol: z.enum(["http/protobuf", "grpc"]).default("http/protobuf"),
    headers: z
      .record(
        z.string().regex(/^[\w.-]+$/, "a header's name has only letters, digits, dots, dashes and underscores"),
        secret.pipe(z.string().regex(/^[ -~]*$/, "a header's value must be one line of ASCII text")),
      )
      .default({}),
    compression: z.enum(["gzip", "none"]).default("gzip"),
    tls: z
      .strictObject({ caFile: text, certFile: text, keyFile: text })
      .partial()
      .refine(({ certFile, keyFile }) => !certFile === !keyFile, "give both certFile and keyFile, or neither")
      .optional(),
    signals: texts.pipe(z.array(z.enum(SIGNALS)).min(1)).prefault(["traces"]),
    sample: sample.optional(),
    pricePerMillionSpans: numeric(z.number().min(0).max(1e12)).optional(),
  })
  .refine(({ url, tls }) => !tls || /^https/i.test(url), { path: ["url"], error: "with tls, it must begin with https" })
  .transform((each) => ({ ...each, name: each.name ?? new URL(each.url).host }));

export const forwardSchema = oneOrMany(destination).refine(haveDistinctNames, SAME_NAME);

export type Destination = z.infer<typeof destination>;
export type SampleSettings = z.infer<typeof sample>;

export const listDestinations = ({ forward }: { forward: Destination[] }, signal: Signal): Destination[] =>
  forward.filter(({ signals }) => signals.includes(signal));
