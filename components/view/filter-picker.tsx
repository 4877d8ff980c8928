"use client";

import * as Popover from "@radix-ui/react-popover";
import { Command } from "cmdk";
import { ChevronDown, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatCount } from "@/lib/format";
import type { Counted } from "@/lib/queries/traits";
import { useAnswer } from "./answer";

export interface Choice extends Counted {
  label?: string;
}

export interface Choices<T> {
  url: string;
  read(answer: T): Choice[];
}

interface Props<T> {
  name: string;
  /** The chosen value, as it should read. */
  chosen: string | null;
  choices: Choices<T>;
  onChoose(value: string | null): void;
}

const MOST_LISTED = 50;

function ChoiceList<T>({ name, choices, onChoose }: Omit<Props<T>, "chosen">): ReactNode {
  const [typed, setTyped] = useState("");
  const { answer, failure } = useAnswer<T>(choices.url);
  const all = answer ? choices.read(answer) : [];
  const listed = all
    .filter((choice) => (choice.label ?? choice.name).toLowerCase().includes(typed.toLowerCase()))
    .slice(0, MOST_LISTED);
  return (
    <Command label={`Filter by ${name}`} shouldFilter={false}>
      <Command.Input className="field w-full" placeholder={`Find a ${name}`} value={typed} onValueChange={setTyped} />
      {listed.length === 0 && !typed && (
        <p className="px-2 pt-2 text-muted">
          {failure ?? (answer ? `No operation in this window has a ${name}.` : "Loading…")}
        </p>
      )}
      <Command.List className="mt-1 max-h-72 overflow-y-auto">
        {listed.map((choice) => (
          <Command.Item key={choice.name} value={choice.name} className="choice" onSelect={() => onChoose(choice.name)}>
            <span className="truncate">{choice.label ?? choice.name}</span>
            <span className="text-muted">{formatCount(choice.count)}</span>
          </Command.Item>
        ))}
        {typed && listed.length === 0 && (
          <Command.Item className="choice" onSelect={() => onChoose(typed)}>
            Exactly “{typed}”
          </Command.Item>
        )}
      </Command.List>
    </Command>
  );
}

/** A setting that is in force, with a way to remove it. */
export function Chip({ name, value, onRemove }: { name: string; value: string; onRemove(): void }): ReactNode {
  return (
    <button
      type="button"
      className="control max-w-full border-accent bg-raised"
      title={`Remove this ${name} filter`}
      onClick={onRemove}
    >
      <span className="text-muted first-letter:uppercase">{name}</span>
      <span className="truncate">{value}</span>
      <X aria-hidden className="size-3.5 shrink-0" />
    </button>
  );
}

export function FilterPicker<T>({ name, chosen, choices, onChoose }: Props<T>): ReactNode {
  if (chosen !== null) return <Chip name={name} value={chosen} onRemove={() => onChoose(null)} />;
  return (
    <Popover.Root>
      <Popover.Trigger className="control gap-0.5 border-transparent px-1.5 text-muted capitalize max-sm:grow max-sm:justify-center max-sm:border-line">
        {name}
        <ChevronDown aria-hidden className="size-3.5 max-sm:hidden" />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={`Filter by ${name}`}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="panel w-80 max-w-[calc(100vw-1rem)] p-2 text-sm"
        >
          <ChoiceList name={name} choices={choices} onChoose={onChoose} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
