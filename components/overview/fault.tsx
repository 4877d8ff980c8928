import type { ReactNode } from "react";
import type { Health } from "@/lib/queries/health";
import { Notice } from "../notice";

export function Fault({ health: { fault } }: { health: Health }): ReactNode {
  return (
    fault && (
      <Notice>
        Goodput cannot write to its data directory ({fault}), so the latest numbers are short. Check that the disk has
        room. Senders are being asked to try again, and it will recover by itself.
      </Notice>
    )
  );
}
