import type { ReactNode } from "react";
import type { Health } from "@/lib/queries/core/health";
import { WarningBanner } from "../warning-banner";

export function Fault({ health: { fault } }: { health: Health }): ReactNode {
  return (
    fault && (
      <WarningBanner>
        Goodput cannot write to its store ({fault}), so the latest numbers are short. Check that its disk has room, and
        that any database is up. Senders are being asked to try again, and it will recover by itself.
      </WarningBanner>
    )
  );
}
