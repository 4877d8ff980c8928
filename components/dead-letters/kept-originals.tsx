"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import type { ReplayDetail } from "@/lib/dead-letters/replay/plan";
import { keptSentence } from "@/lib/dead-letters/replay/words";
import { plural } from "@/lib/format";
import { ConfirmButton, TextField } from "../view/confirm";
import { FilterLink } from "./filter-link";

const RISK = "Check first that none is still waiting on its queue, or was handled without sending spans.";

/** The messages that a replay sent and did not see done, and what can be done with their originals. */
export function KeptOriginals(detail: ReplayDetail): ReactNode {
  const { id, queue, unwatched } = detail.replay;
  const router = useRouter();
  const sentence = keptSentence(detail);
  if (!sentence) return null;
  const what = plural(detail.kept, "message");
  return (
    <section aria-label="Not done" className="flex flex-col gap-2 border-watch border-l-2 bg-raised px-3 py-2">
      <p>
        {sentence}{" "}
        <FilterLink settings={{ replay: id }} className="link whitespace-nowrap">
          Show in the list
        </FilterLink>
      </p>
      <div className="flex flex-wrap items-center gap-1.5">
        <ConfirmButton
          label="Resolve"
          title={`Resolve ${what}`}
          onConfirm={(fields, send, done) =>
            send("/api/dead-letters/actions", { ...fields, action: "resolve", filter: { replay: id } }, done)
          }
        >
          <p>Resolve them only if you know that their work is done.</p>
          <TextField label="Note, if any" />
        </ConfirmButton>
        <ConfirmButton
          label="Plan to send again"
          title={`Plan to send ${what} again`}
          onConfirm={({ override }, send) =>
            send<ReplayDetail>("/api/replays", { filter: { replay: id }, override, unwatched }, ({ replay }) =>
              router.push(`/dead-letters/replays/${replay.id}`),
            )
          }
        >
          <p>{RISK} You will see the plan before anything is sent.</p>
          <TextField name="override" label="Why that is all right" required />
        </ConfirmButton>
        {detail.returnable && (
          <ConfirmButton
            label="Return to the broker"
            title={`Return ${what} to ${queue}`}
            onConfirm={(fields, send) =>
              send("/api/dead-letters/custody", { ...fields, queue, action: "return", replay: id }, () =>
                router.push(`/dead-letters?${new URLSearchParams({ queue })}`),
              )
            }
          >
            <p>The originals go back to the dead-letter queue, and none is replayed. {RISK}</p>
            {detail.custodyWarning && <p className="font-medium">{detail.custodyWarning}</p>}
            <TextField label="Note, if any" />
          </ConfirmButton>
        )}
      </div>
    </section>
  );
}
