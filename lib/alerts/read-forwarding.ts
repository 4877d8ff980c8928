// Measures a rule on forwarding, for each destination by itself.
import type { AlertRule } from "../config/alerts";
import { formatCount, formatDuration } from "../format";
import { queryForwarding } from "../forwarding/status";
import { countLostSince } from "../forwarding/words";
import type { RuleReading } from "./advance";
import { checkLimits } from "./breach";
import type { AlertQueries } from "./queries";

export async function readForwarding(rule: AlertRule, { app, now }: AlertQueries): Promise<Omit<RuleReading, "rule">> {
  const { destinations } = await queryForwarding(app.store, app.config, now);
  const breaches = destinations.flatMap((status) => {
    const { name, lagMs, failure, losses } = status;
    const isLag = rule.measure === "forwardLagMs";
    const breach = isLag
      ? checkLimits(rule, { words: `The lag of forwarding to ${name}`, format: formatDuration }, lagMs)
      : checkLimits(
          rule,
          { words: `The number of spans that did not reach ${name}`, format: formatCount },
          countLostSince(status, now - rule.over),
          ` over ${formatDuration(rule.over)}`,
        );
    if (!breach) return [];
    const cause = (isLag ? failure : losses.at(-1))?.cause;
    const around = [`forwarding to ${name}`];
    const sentence = cause ? `${breach.sentence} The cause: ${cause}.` : breach.sentence;
    return { ...breach, sentence, subject: name, path: "/coverage#forwarding", around, explains: around };
  });
  return { breaches, doubt: () => null };
}
