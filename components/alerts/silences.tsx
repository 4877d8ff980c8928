"use client";

import type { ReactNode } from "react";
import type { Silence } from "@/lib/alerts/state";
import { Time } from "../view/clock";
import { ConfirmButton, TextField } from "../view/confirm";

const DURATIONS = { "1h": "1 hour", "4h": "4 hours", "12h": "12 hours", "1d": "1 day", "7d": "7 days" };

export function SilenceButton({ rule }: { rule: string | null }): ReactNode {
  return (
    <ConfirmButton
      label={rule ? "Silence" : "Silence all"}
      title={`Silence ${rule ?? "every rule"}`}
      onConfirm={(fields, send, done) => send("/api/alerts/silences", { rule, ...fields }, done)}
    >
      <p>It is still evaluated and recorded. If it is firing when the silence ends, it is sent then.</p>
      <label className="flex flex-col gap-1">
        <span className="text-muted text-xs">For</span>
        <select name="for" className="field">
          {Object.entries(DURATIONS).map(([duration, label]) => (
            <option key={duration} value={duration}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <TextField label="Why" />
    </ConfirmButton>
  );
}

export function SilenceList({ silences }: { silences: Silence[] }): ReactNode {
  return (
    silences.length > 0 && (
      <section aria-label="Silences">
        <h2 className="mb-1.5">Silences</h2>
        {silences.map(({ id, rule, until, actor, note }) => (
          <div key={id} className="flex items-center justify-between gap-3 border-t py-1.5">
            <p className="min-w-0 break-words">
              {actor} silenced {rule ?? "every rule"} until <Time at={until} precision="minute" dated />.{" "}
              <span className="text-muted">{note}</span>
            </p>
            <ConfirmButton
              label="End"
              title="End this silence"
              onConfirm={(_, send, done) => send(`/api/alerts/silences/${id}`, {}, done)}
            />
          </div>
        ))}
      </section>
    )
  );
}
