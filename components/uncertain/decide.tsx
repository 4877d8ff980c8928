"use client";

import { useRouter } from "next/navigation";
import { type FormEvent, type ReactNode, useState, useSyncExternalStore, useTransition } from "react";
import type { OperationItem } from "@/lib/queries/operations";
import { ask } from "../view/answer";
import { operationRoute } from "../view/href";

const ACTOR = "goodput.actor";

function onActor(changed: () => void): () => void {
  addEventListener("storage", changed);
  return () => removeEventListener("storage", changed);
}

function setActor(name: string): void {
  localStorage.setItem(ACTOR, name);
  // Browsers tell only other tabs, and the other forms on this page need to know too.
  dispatchEvent(new StorageEvent("storage"));
}

/** Records whether an uncertain operation took effect. */
export function Decide({ operation }: { operation: OperationItem }): ReactNode {
  const router = useRouter();
  const actor = useSyncExternalStore(
    onActor,
    () => localStorage.getItem(ACTOR) ?? "",
    () => "",
  );
  const [failure, setFailure] = useState("");
  const [busy, start] = useTransition();

  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = event.currentTarget;
    const fields = new FormData(form, (event.nativeEvent as SubmitEvent).submitter);
    const body = JSON.stringify({ tookEffect: fields.get("tookEffect") === "true", actor, note: fields.get("note") });
    start(async () => {
      try {
        await ask(operationRoute(operation, "resolution"), {
          method: "POST",
          headers: { "content-type": "application/json" },
          body,
        });
        form.reset();
        setFailure("");
        router.refresh();
      } catch (error) {
        setFailure(`Not recorded: ${(error as Error).message}`);
      }
    });
  };

  return (
    // Enter in a field would press the first button, and so decide by accident.
    <form
      aria-label={`Resolve ${operation.id}`}
      className="flex max-w-4xl flex-wrap gap-1.5"
      onSubmit={submit}
      onKeyDown={(event) => event.key === "Enter" && event.target instanceof HTMLInputElement && event.preventDefault()}
    >
      <input
        name="note"
        aria-label="Note"
        placeholder="Note: what you checked"
        maxLength={5000}
        autoComplete="off"
        className="field grow basis-56"
      />
      <input
        required
        aria-label="Your name"
        placeholder="Your name"
        maxLength={200}
        className="field w-28 max-sm:grow"
        value={actor}
        onChange={({ target }) => setActor(target.value)}
      />
      <button type="submit" name="tookEffect" value="true" disabled={busy} className="control">
        Took effect
      </button>
      <button type="submit" name="tookEffect" value="false" disabled={busy} className="control">
        Did not
      </button>
      {failure && (
        <p role="alert" className="w-full text-harm">
          {failure}
        </p>
      )}
    </form>
  );
}
