"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import type { DeadLetterItem } from "@/lib/dead-letters/audit/list";
import type { DeadLetterAction, DeadLetterChoice } from "@/lib/dead-letters/audit/ownership";
import type { ReplayDetail } from "@/lib/dead-letters/replay/plan";
import { formatCount } from "@/lib/format";
import { isOpen } from "@/lib/store/dead-letters/store";
import { ConfirmButton, TextField } from "../view/confirm";

interface ActionsProps {
  choice: DeadLetterChoice;
  /** Names the chosen dead letters, such as "12 dead letters". */
  what: string;
  /** The chosen dead letters, or some of them. They decide which actions are offered. */
  items: Pick<DeadLetterItem, "status" | "removedAt">[];
  /** Why the chosen dead letters cannot be replayed, or null if they can. */
  noReplay: string | null;
  onDone?(): void;
}

const WORDS: Record<DeadLetterAction["action"], [label: string, says: string]> = {
  claim: ["Claim", "Any that someone else has claimed stay theirs."],
  assign: ["Assign", "This takes them from whoever has them now."],
  release: ["Release", "They will be unclaimed again."],
  note: ["Note", "It is added to the audit trail."],
  resolve: ["Resolve", "This records that the work is done. Nothing is sent, and nothing leaves the broker."],
  discard: [
    "Discard",
    "This records that the work will not be done. Nothing leaves the broker, and it can be reopened.",
  ],
  reopen: ["Reopen", "They will count as open again."],
};

function Plan({ choice, what, noReplay }: Pick<ActionsProps, "choice" | "what" | "noReplay">): ReactNode {
  const router = useRouter();
  const [overriding, setOverriding] = useState(false);
  return (
    <>
      <ConfirmButton
        label="Plan a replay"
        title={`Plan a replay of ${what}`}
        disabled={noReplay !== null}
        onConfirm={({ override, unwatched }, send) =>
          send<ReplayDetail>("/api/replays", { ...choice, override, unwatched: unwatched === "on" }, ({ replay }) =>
            router.push(`/dead-letters/replays/${replay.id}`),
          )
        }
      >
        <p>The plan takes those that are safe. You will see it before anything is sent.</p>
        <label className="flex items-center gap-2">
          <input type="checkbox" checked={overriding} onChange={({ target }) => setOverriding(target.checked)} />
          Also send those that are not safe
        </label>
        {overriding && (
          <>
            <TextField name="override" label="Why that is all right" required />
            <label className="flex items-center gap-2">
              <input type="checkbox" name="unwatched" />
              Their consumer sends no spans, so do not wait for any
            </label>
          </>
        )}
      </ConfirmButton>
      {noReplay && <span className="text-muted text-xs">{noReplay}</span>}
    </>
  );
}

/** The buttons for everything that can be done with some dead letters. */
export function Actions({ choice, what, items, noReplay, onDone }: ActionsProps): ReactNode {
  const [result, setResult] = useState("");
  const open = items.some(({ status }) => isOpen(status));
  const canReopen = items.some(({ status, removedAt }) => !isOpen(status) && status !== "replaced" && !removedAt);
  const names: DeadLetterAction["action"][] = open
    ? ["claim", "assign", "release", "note", "resolve", "discard"]
    : ["note"];
  if (canReopen) names.unshift("reopen");
  return (
    <div className="flex flex-wrap items-center gap-1.5">
      {names.map((action) => (
        <ConfirmButton
          key={action}
          label={WORDS[action][0]}
          title={`${WORDS[action][0]}${action === "note" ? " on" : ""} ${what}`}
          onConfirm={(fields, send, done) =>
            send<{ changed: number; unchanged: number }>(
              "/api/dead-letters/actions",
              { action, ...fields, ...choice },
              ({ changed, unchanged }) => {
                setResult(
                  unchanged ? `${formatCount(changed)} changed. It did not apply to ${formatCount(unchanged)}.` : "",
                );
                done();
                onDone?.();
              },
            )
          }
        >
          <p>{WORDS[action][1]}</p>
          {action === "assign" && <TextField name="owner" label="New owner" required />}
          <TextField
            label={action === "discard" ? "Reason" : action === "note" ? "Note" : "Note, if any"}
            required={action === "discard" || action === "note"}
          />
        </ConfirmButton>
      ))}
      {open && <Plan choice={choice} what={what} noReplay={noReplay} />}
      <span role="status" className="text-muted">
        {result}
      </span>
    </div>
  );
}

export function MarkFixed({
  id,
  cause,
  fixed,
  className,
}: {
  id: number;
  cause: string;
  fixed: boolean;
  className?: string;
}): ReactNode {
  return (
    <ConfirmButton
      label={fixed ? "Unmark" : "Mark fixed"}
      title={cause}
      className={className}
      onConfirm={(fields, send, done) => send(`/api/dead-letters/causes/${id}`, { ...fields, fixed: !fixed }, done)}
    >
      <p>
        {fixed
          ? "Its messages will be judged as if it had not been fixed."
          : "Messages that have died of this so far may then be safe to replay. Any that die of it later are not covered."}
      </p>
      <TextField label={fixed ? "Note, if any" : "What fixed it"} />
    </ConfirmButton>
  );
}
