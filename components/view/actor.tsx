"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState, useSyncExternalStore, useTransition } from "react";
import { useBarred, usePerson } from "../shell/person";
import { ask } from "./answer";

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

/** The name that this browser signs actions with. */
const useActor = (): string =>
  useSyncExternalStore(
    onActor,
    () => localStorage.getItem(ACTOR) ?? "",
    () => "",
  );

/** Only where there is no sign-in. */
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

export interface Sending {
  busy: boolean;
  /** Why the reader cannot act, if they cannot. */
  barred: string | undefined;
  failure: string;
  /** Posts an action under the reader's name. Once it is done, calls `then` and shows the page afresh. */
  send<Answer>(url: string, body: object, then?: (answer: Answer) => void): void;
}

export function useSending(): Sending {
  const router = useRouter();
  const actor = useActor();
  const [failure, setFailure] = useState("");
  const [busy, start] = useTransition();
  const send: Sending["send"] = (url, body, then) =>
    start(async () => {
      try {
        const response = await ask(url, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify({ ...body, actor }),
        });
        setFailure("");
        router.refresh();
        then?.(await response.json());
      } catch (error) {
        setFailure((error as Error).message);
      }
    });
  return { busy, barred: useBarred(), failure, send };
}

export const Failure = ({ failure }: Pick<Sending, "failure">): ReactNode =>
  failure && (
    <p role="alert" className="w-full break-words text-harm">
      Not done: {failure}
    </p>
  );
