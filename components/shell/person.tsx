"use client";

import { setNonce } from "get-nonce";
import { LogOut } from "lucide-react";
import { createContext, type ReactNode, use, useEffect } from "react";
import type { Person } from "@/lib/access/person";

const PersonContext = createContext<Person | null>(null);

/** Returns the person who is signed in, or null if this server has no sign-in. */
export const usePerson = (): Person | null => use(PersonContext);

/** Returns the reason why this person may not change anything, or undefined if they may. */
export const useDisabledReason = (): string | undefined =>
  usePerson()?.role === "viewer" ? "Only an operator can do this" : undefined;

export function SessionProvider({
  person,
  nonce,
  children,
}: {
  person: Person | null;
  nonce: string;
  children: ReactNode;
}): ReactNode {
  // Dialogs add a style element, which must carry the nonce that the page was first loaded with.
  // biome-ignore lint/correctness/useExhaustiveDependencies: a refresh brings a nonce that the page's policy does not have
  useEffect(() => setNonce(nonce), []);
  return <PersonContext value={person}>{children}</PersonContext>;
}

export function SignOutButton(): ReactNode {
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
