"use client";

import { type ReactNode, useState } from "react";
import { HorizontalScroll } from "./horizontal-scroll";

/** A block of text with a button that copies it. */
export function Snippet({ label, text }: { label: string; text: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  return (
    <div className="flex items-start rounded border bg-raised [&>section]:grow">
      <HorizontalScroll label={label}>
        <pre className="p-3 font-mono text-[13px] leading-6">{text}</pre>
      </HorizontalScroll>
      <button
        type="button"
        className="control m-2"
        onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
      >
        {copied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}
