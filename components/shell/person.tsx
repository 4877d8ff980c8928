"use client";

import { setNonce } from "get-nonce";
import { LogOut } from "lucide-react";
import { createContext, type ReactNode, use, useEffect } from "react";
import type { Person } from "@/lib/access/person";

const Signed = createContext<Person | null>(null);

/** Null where there is no sign-in. */
export const usePerson = (): Person | null => use(Signed);

/** Why the reader cannot act, if they cannot. */
export const useBarred = (): string | undefined =>
  usePerson()?.role === "viewer" ? "Only an operator can do this" : undefined;

export function Session({
  person,
  nonce,
  children,
}: {
  person: Person | null;
  nonce: string;
  children: ReactNode;
}): ReactNode {
  // Dialogs add a style of their own, which must carry the nonce that the page was loaded with.
  // biome-ignore lint/correctness/useExhaustiveDependencies: a refresh brings a nonce that the page's policy does not have
  useEffect(() => setNonce(nonce), []);
  return <Signed value={person}>{children}</Signed>;
}

export function SignOut(): ReactNode {
  const person = usePerson();
  const label = `Sign out ${person?.name} (${person?.role})`;
  return (
    person && (
      <form method="post" action="/auth/sign-out" className="flex">
        <button type="submit" className="control border-transparent px-1.5" aria-label={label} title={label}>
          <LogOut aria-hidden className="size-4" />
        </button>
      </form>
    )
  );
}
