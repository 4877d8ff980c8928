"use client";

import * as Dialog from "@radix-ui/react-dialog";
import clsx from "clsx";
import { X } from "lucide-react";
import type { ReactNode } from "react";

interface ModalProps {
  title: string;
  /** If true, the dialog fills the right side of the page. Otherwise it opens over the middle. */
  drawer?: boolean;
  onClose(): void;
  children: ReactNode;
}

export function Modal({ title, drawer, onClose, children }: ModalProps): ReactNode {
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 bg-black/30" />
        <Dialog.Content
          aria-describedby={undefined}
          className={clsx(
            "panel fixed overflow-y-auto p-4 outline-none",
            drawer
              ? "inset-y-0 right-0 w-full max-w-2xl rounded-none"
              : "inset-x-3 top-[12vh] mx-auto max-h-[80vh] max-w-lg",
          )}
        >
          <Dialog.Title className="mb-3 break-words pr-8 text-base">{title}</Dialog.Title>
          {children}
          <Dialog.Close aria-label="Close" className="absolute top-3 right-3 rounded p-1.5 hover:bg-raised">
            <X aria-hidden className="size-4" />
          </Dialog.Close>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
