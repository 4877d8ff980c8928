import type { ReactNode } from "react";
import { formatDuration } from "@/lib/format";
import type { HeldRemoval } from "@/lib/store/sealing/state";
import { ConfirmButton } from "../view/confirm";
import { WarningBanner } from "../warning-banner";

/** Shows a removal by retention that is waiting, with a button that lets it go ahead. */
export function HeldRemovalNotice({ held }: { held: HeldRemoval | null }): ReactNode {
  if (!held) return null;
  const goAhead = (
    <ConfirmButton
      label="Remove now"
      title="Let retention go ahead"
      onConfirm={(_, send, done) => send("/api/storage/go-ahead", { hold: held.id }, done)}
    >
      <p>{held.what} This cannot be undone.</p>
    </ConfirmButton>
  );
  return (
    <WarningBanner action={goAhead}>
      <span className="font-medium">{held.what}</span> That is far more than usual, so it will wait for{" "}
      {formatDuration(Math.ceil(held.leftMs / 60_000) * 60_000)}. To keep the data, correct the server's clock or the
      retention setting before then.
    </WarningBanner>
  );
}
