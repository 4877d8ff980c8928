"use client";

import * as Popover from "@radix-ui/react-popover";
import { Info } from "lucide-react";
import { type ReactNode, useState } from "react";

/** An icon that explains a term on hover, tap or Enter. */
export function Definition({ of, children }: { of: string; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger
        aria-label={`About ${of}`}
        className="-m-1 inline-flex shrink-0 p-[5px] align-middle text-muted hover:text-ink"
        onPointerEnter={({ pointerType }) => pointerType === "mouse" && setOpen(true)}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && setOpen(false)}
        onClick={(event) => (event.nativeEvent as PointerEvent).pointerType === "mouse" && event.preventDefault()}
      >
        <Info aria-hidden className="size-3.5" />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={of}
          sideOffset={4}
          collisionPadding={8}
          className="panel max-w-72 p-3 text-sm outline-none"
          onOpenAutoFocus={(event) => event.preventDefault()}
          onCloseAutoFocus={(event) => event.preventDefault()}
        >
          {children}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
