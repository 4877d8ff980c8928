"use client";

// Sends actions to the API under the name of the person who takes them. The API calls that name the actor.
import { useRouter } from "next/navigation";
import { type ReactNode, useState, useSyncExternalStore, useTransition } from "react";
import { useDisabledReason, usePerson } from "../shell/person";
import { fetchApi } from "./api";

const ACTOR_STORAGE_KEY = "goodput.actor";

function subscribeToActor(onChange: () => void): () => void {
  addEventListener("storage", onChange);
  return () => removeEventListener("storage", onChange);
}

function setActor(name: string): void {
  localStorage.setItem(ACTOR_STORAGE_KEY, name);
  // The browser sends a storage event only to other tabs, but the other forms on this page need the event too.
  dispatchEvent(new StorageEvent("storage"));
}

/** Returns the name that was last typed in this browser. */
const useActor = (): string =>
  useSyncExternalStore(
    subscribeToActor,
    () => localStorage.getItem(ACTOR_STORAGE_KEY) ?? "",
    () => "",
  );

/** A field for the person's name. It is shown only if the server has no sign-in. */
export function ActorField(): ReactNode {
  const actor = useActor();
  return (
    !usePerson() && (
      <input
        required
        aria-label="Your name"
        placeholder="Your name"
        maxLength={200}
        className="field w-28 max-sm:grow"
        value={actor}
        onChange={({ target }) => setActor(target.value)}
      />
    )
  );
}

export interface ActionSender {
  busy: boolean;
  /** The reason why this person may not take the action, or undefined if they may. */
  disabledReason: string | undefined;
  failure: string;
  /** Posts an action under the person's name. If it succeeds, refreshes the page and calls `onSuccess`. */
  send<Answer>(url: string, body: object, onSuccess?: (answer: Answer) => void): void;
}

export function useAction(): ActionSender {
  const router = useRouter();
  const actor = useActor();
  const [failure, setFailure] = useState("");
  const [busy, start] = useTransition();
  const send: ActionSender["send"] = (url, body, onSuccess) =>
    start(async () => {
      try {
        const response = await fetchApi(url, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify({ ...body, actor }),
        });
        setFailure("");
        router.refresh();
        onSuccess?.(await response.json());
      } catch (error) {
        setFailure((error as Error).message);
      }
    });
  return { busy, disabledReason: useDisabledReason(), failure, send };
}

export const ActionError = ({ failure }: Pick<ActionSender, "failure">): ReactNode =>
  failure && (
    <p role="alert" className="w-full break-words text-harm">
      Not done: {failure}
    </p>
  );
