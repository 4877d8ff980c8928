import { z } from "zod";
import { mapDimensions } from "../ledger/dimensions";
import { parseLayerParameter } from "../ledger/facts/layer";
import {
  address,
  duration,
  haveDistinctNames,
  numeric,
  oneOrMany,
  percent,
  SAME_NAME,
  secret,
  section,
  text,
  texts,
} from "../schema-parts";
import { FINDING_KINDS, MEASURE_NAMES, SEVERITIES } from "./alert-names";

export const DEAD_LETTER_MEASURES = ["deadLetterRate", "deadLetterDepth", "deadLetterAgeMs"] as const;
export const COLLECTOR_MEASURES = ["silenceMs", "backlog"] as const;
export const FORWARD_MEASURES = ["forwardLagMs", "forwardLostSpans"] as const;

const limit = z.union(
  [percent(), duration, numeric(z.number())],
  "expected a number, a percentage such as 5%, or a duration such as 2s",
);

const rule = z
  .strictObject({
    name: text.max(100),
    enabled: z.boolean(),
    measure: z.enum([
      ...MEASURE_NAMES,
      ...DEAD_LETTER_MEASURES,
      ...COLLECTOR_MEASURES,
      ...FORWARD_MEASURES,
      "usefulDrop",
    ]),
    above: limit,
    below: limit,
    finding: texts.pipe(z.array(z.enum([...FINDING_KINDS, "any"]))),
    where: z
      .strictObject({
        ...mapDimensions(() => text),
        queue: text,
        layer: text.refine(parseLayerParameter, "expected CALLER>CALLEE, or >CALLEE for one with no caller"),
      })
      .partial(),
    /** The length of the window that the rule is measured over. */
    over: duration,
    for: duration,
    recoverAfter: duration,
    severity: z.enum(SEVERITIES),
  })
  .partial()
  .required({ name: true });

type WrittenRule = z.infer<typeof rule>;
export type AlertRule = WrittenRule & Required<Pick<WrittenRule, "over" | "for" | "recoverAfter">>;

const [MINUTE, HOUR] = [60_000, 3_600_000];

const DEFAULTS: WrittenRule[] = [
  { name: "useful-collapse", measure: "usefulDrop", above: 0.5, severity: "critical" },
  { name: "retry-rate", measure: "retryRate", above: 0.05, for: 5 * MINUTE },
  { name: "retry-delay", measure: "retryDelayMs", above: 2000, over: 5 * MINUTE, for: MINUTE },
  { name: "dead-letter-rate", measure: "deadLetterRate", above: 0.001, over: 15 * MINUTE },
  { name: "exhausted", measure: "exhausted", above: 10, over: HOUR },
  { name: "dead-letter-depth", measure: "deadLetterDepth", above: 100 },
  { name: "dead-letter-age", measure: "deadLetterAgeMs", above: HOUR, severity: "critical" },
  { name: "breaker-open", finding: ["breaker_open"] },
  { name: "duplicate-effect", measure: "duplicateEffects", above: 0, over: 15 * MINUTE, severity: "critical" },
  { name: "telemetry-silent", measure: "silenceMs", above: 5 * MINUTE },
  { name: "forward-lag", measure: "forwardLagMs", above: 5 * MINUTE },
  { name: "forward-loss", measure: "forwardLostSpans", above: 0, over: 15 * MINUTE },
];

function findMistake({ enabled, measure, finding, above, below }: WrittenRule): string | undefined {
  if (enabled === false) return undefined;
  if ((measure === undefined) === (finding === undefined)) return "give either a measure or a finding";
  if (measure === "usefulDrop" && below !== undefined) return "usefulDrop takes above, and not below";
  return (measure === undefined) === ((above ?? below) === undefined)
    ? undefined
    : "a measure takes above or below, and a finding takes neither";
}

const common = {
  name: text.optional(),
  /** The channel gets no notification that is milder than this. */
  severity: z.enum(SEVERITIES).default("warning"),
};
const http = (example: string) => address(/^https?$/, example);
const headers = z.record(text, secret).default({});

const channel = z
  .discriminatedUnion("type", [
    z.strictObject({ type: z.literal("webhook"), url: http("https://example.com/hook"), headers, ...common }),
    z.strictObject({ type: z.literal("slack"), url: http("https://hooks.slack.com/services/…"), ...common }),
    z.strictObject({
      type: z.literal("pagerduty"),
      routingKey: secret,
      url: http("https://events.eu.pagerduty.com/v2/enqueue").default("https://events.pagerduty.com/v2/enqueue"),
      ...common,
    }),
    z.strictObject({
      type: z.literal("wecom"),
      url: http("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=…"),
      ...common,
    }),
    z.strictObject({ type: z.literal("alertmanager"), url: http("http://alertmanager:9093"), headers, ...common }),
  ])
  .transform((each) => ({ ...each, name: each.name ?? each.type }));

export const alertsSchema = section({
  defaults: z.boolean().default(true),
  rules: oneOrMany(rule).refine(haveDistinctNames, SAME_NAME),
  channels: oneOrMany(channel).refine(haveDistinctNames, SAME_NAME),
  every: duration.default(5000),
  digest: z
    .union([z.literal(false), z.iso.time({ precision: -1 })], "expected a time in UTC such as 09:00, or false")
    .default("09:00"),
}).superRefine(({ defaults, rules }, context) => {
  for (const [at, own] of rules.entries()) {
    const message = findMistake({ ...(defaults && DEFAULTS.find(({ name }) => name === own.name)), ...own });
    if (message) context.addIssue({ code: "custom", path: ["rules", at], message });
  }
});

export type AlertChannel = z.infer<typeof channel>;
export type ChannelOfType<Type extends AlertChannel["type"]> = Extract<AlertChannel, { type: Type }>;

/** Returns the rules in force. A rule with the name of a built-in rule overrides only the keys that it gives. */
export function activeAlertRules({ defaults, rules }: z.infer<typeof alertsSchema>): AlertRule[] {
  const all = new Map((defaults ? DEFAULTS : []).map((each) => [each.name, each]));
  for (const own of rules) all.set(own.name, { ...all.get(own.name), ...own });
  return [...all.values()]
    .filter(({ enabled }) => enabled !== false)
    .map((each) => ({ over: each.finding ? 5 * MINUTE : MINUTE, for: 0, recoverAfter: 2 * MINUTE, ...each }));
}
