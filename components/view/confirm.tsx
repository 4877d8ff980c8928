"use client";

import { type FormEvent, type ReactNode, useState } from "react";
import { Modal } from "../shell/modal";
import { ActionError, type ActionSender, ActorField, useAction } from "./actor";

interface ConfirmProps {
  /** The text of the button that opens the dialog, and of the button that confirms. */
  label: string;
  title: string;
  disabled?: boolean;
  className?: string;
  /** Receives the values of the form's fields. Calling `done` closes the dialog. */
  onConfirm(fields: Record<string, string>, send: ActionSender["send"], done: () => void): void;
  children?: ReactNode;
}

/** A button that opens a dialog to confirm an action. The action is recorded under the person's name. */
export function ConfirmButton({
  label,
  title,
  disabled,
  className = "control",
  onConfirm,
  children,
}: ConfirmProps): ReactNode {
  const [open, setOpen] = useState(false);
  const { busy, disabledReason, failure, send } = useAction();
  const close = (): void => setOpen(false);
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    onConfirm(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>, send, close);
  };
  return (
    <>
      <button
        type="button"
        className={className}
        disabled={disabled || !!disabledReason}
        title={disabledReason}
        onClick={() => setOpen(true)}
      >
        {label}
      </button>
      {open && (
        <Modal title={title} onClose={close}>
          <form className="flex flex-col gap-3" onSubmit={submit}>
            {children}
            <div className="flex justify-end gap-1.5">
              <ActorField />
              <button type="submit" className="control primary" disabled={busy}>
                {busy ? "Working…" : label}
              </button>
            </div>
            <ActionError failure={failure} />
          </form>
        </Modal>
      )}
    </>
  );
}

export function TextField({
  name = "note",
  label,
  required,
}: {
  name?: string;
  label: string;
  required?: boolean;
}): ReactNode {
  return (
    <label className="flex flex-col gap-1">
      <span className="text-muted text-xs">{label}</span>
      <input
        name={name}
        required={required}
        maxLength={name === "owner" ? 200 : 5000}
        autoComplete="off"
        className="field"
      />
    </label>
  );
}
