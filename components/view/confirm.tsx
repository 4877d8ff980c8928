"use client";

import { type FormEvent, type ReactNode, useState } from "react";
import { Modal } from "../shell/modal";
import { ActorField, Failure, type Sending, useSending } from "./actor";

interface ConfirmProps {
  /** On the button that opens it, and on the one that confirms. */
  label: string;
  title: string;
  disabled?: boolean;
  className?: string;
  /** `done` closes it. */
  onConfirm(fields: Record<string, string>, send: Sending["send"], done: () => void): void;
  children?: ReactNode;
}

/** A button for an action that is signed, and that first says what it will do. */
export function Confirm({
  label,
  title,
  disabled,
  className = "control",
  onConfirm,
  children,
}: ConfirmProps): ReactNode {
  const [open, setOpen] = useState(false);
  const { busy, barred, failure, send } = useSending();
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
        disabled={disabled || !!barred}
        title={barred}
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
            <Failure failure={failure} />
          </form>
        </Modal>
      )}
    </>
  );
}

export function Field({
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
