"use client";

import type { FormEvent, ReactNode } from "react";
import type { OperationItem } from "@/lib/queries/operations/list";
import { ActionError, ActorField, useAction } from "../view/actor";
import { buildOperationApiUrl } from "../view/href";

/** A form that records whether an uncertain operation took effect. */
export function DecisionForm({ operation }: { operation: OperationItem }): ReactNode {
  const { busy, disabledReason, failure, send } = useAction();

  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = event.currentTarget;
    const fields = new FormData(form, (event.nativeEvent as SubmitEvent).submitter);
    const decision = { tookEffect: fields.get("tookEffect") === "true", note: fields.get("note") };
    send(buildOperationApiUrl(operation, "resolution"), decision, () => form.reset());
  };

  return (
    // Ignore Enter in a field. It would press the first button, and so record a decision by accident.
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
      <ActorField />
      <button
        type="submit"
        name="tookEffect"
        value="true"
        disabled={busy || !!disabledReason}
        title={disabledReason}
        className="control"
      >
        Took effect
      </button>
      <button
        type="submit"
        name="tookEffect"
        value="false"
        disabled={busy || !!disabledReason}
        title={disabledReason}
        className="control"
      >
        Did not
      </button>
      <ActionError failure={failure} />
    </form>
  );
}
