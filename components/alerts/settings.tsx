"use client";

// The tables of the alert rules and channels that are configured.
import type { ReactNode } from "react";
import type { AlertOverview } from "@/lib/alerts/overview";
import type { AlertRule } from "@/lib/config/alerts";
import { formatCount, formatDuration, formatNumber, formatShare, UNKNOWN } from "@/lib/format";
import { HorizontalScroll } from "../horizontal-scroll";
import { Time } from "../view/clock";
import { ConfirmButton } from "../view/confirm";
import { describeAlertState } from "./incident";

function describeCondition({ measure, finding, above, below, over, where = {} }: AlertRule): string {
  const format = /Ms$/.test(measure ?? "")
    ? formatDuration
    : /Rate$|Share$|Drop$/.test(measure ?? "")
      ? formatShare
      : formatNumber;
  const limits = Object.entries({ above, below }).flatMap(([side, limit]) =>
    limit === undefined ? [] : `${side} ${format(limit)}`,
  );
  const windowed = !["deadLetterDepth", "deadLetterAgeMs", "silenceMs", "backlog", "forwardLagMs"].includes(
    measure ?? "",
  );
  const condition = finding
    ? `finding ${finding.join(" or ")}`
    : `${measure} ${limits.join(" or ")}${windowed ? ` over ${formatDuration(over)}` : ""}`;
  return [condition, ...Object.entries(where).map((filter) => filter.join(" "))].join(", ");
}

export function RuleTable({
  rules,
  alerts,
  now,
}: Pick<AlertOverview, "rules" | "alerts"> & { now: number }): ReactNode {
  return (
    <div>
      <h2>Rules</h2>
      <HorizontalScroll label="Rules">
        <table className="ledger">
          <thead>
            <tr>
              <th>Name</th>
              <th className="text">Now</th>
              <th className="text">Fires on</th>
              <th className="text">Severity</th>
              <th>Hold</th>
              <th>Recovery</th>
            </tr>
          </thead>
          <tbody>
            {rules.map((rule) => {
              const activeAlert = alerts.find((alert) => alert.rule === rule.name);
              return (
                <tr key={rule.name}>
                  <td>{rule.name}</td>
                  <td className={activeAlert ? "text font-medium" : "text text-muted"}>
                    {activeAlert ? describeAlertState(activeAlert, now) : "quiet"}
                  </td>
                  <td className="text">{describeCondition(rule)}</td>
                  <td className="text">{rule.severity ?? (rule.finding ? "the finding's" : "warning")}</td>
                  <td>{rule.for ? formatDuration(rule.for) : "none"}</td>
                  <td>{formatDuration(rule.recoverAfter)}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </HorizontalScroll>
    </div>
  );
}

export function ChannelTable({ channels }: Pick<AlertOverview, "channels">): ReactNode {
  return (
    channels.length > 0 && (
      <div>
        <h2>Channels</h2>
        <HorizontalScroll label="Channels">
          <table className="ledger">
            <thead>
              <tr>
                <th>Name</th>
                <th className="text">From severity</th>
                <th className="text">Last notice</th>
                <th>Waiting</th>
                <th>
                  <span className="sr-only">Test</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {channels.map(({ name, type, severity, waiting, last }) => (
                <tr key={name}>
                  <td>
                    {name} {name !== type && <span className="tag">{type}</span>}
                  </td>
                  <td className="text">{severity}</td>
                  <td className="text">
                    {last ? (
                      <>
                        <Time at={last.at} dated />, {last.failure ?? "delivered"}
                      </>
                    ) : (
                      UNKNOWN
                    )}
                  </td>
                  <td>{formatCount(waiting)}</td>
                  <td>
                    <ConfirmButton
                      label="Send a test"
                      title={`Send a test to ${name}`}
                      onConfirm={(_, send, done) => send("/api/alerts/test", { channel: name }, done)}
                    >
                      <p>It is a real notice, so it may page someone.</p>
                    </ConfirmButton>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </HorizontalScroll>
      </div>
    )
  );
}
