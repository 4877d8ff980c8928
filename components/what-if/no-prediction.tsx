import type { ReactNode } from "react";
import type { Mismatch } from "@/lib/model/mismatch";

export function NoPrediction({ mismatch: { sentence, advice } }: { mismatch: Mismatch }): ReactNode {
  return (
    <section aria-label="What to change" className="max-w-4xl break-words">
      <p>{sentence} A figure for other settings would be wrong too. To get a prediction:</p>
      <ul className="mt-1.5 flex list-disc flex-col gap-1 pl-4">
        {advice.map((text) => (
          <li key={text}>{text}</li>
        ))}
      </ul>
    </section>
  );
}
