"use client";

import * as Popover from "@radix-ui/react-popover";
import { Command } from "cmdk";
import { ChevronDown, X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { formatCount } from "@/lib/format";
import type { NamedCount } from "@/lib/queries/core/traits";
import { useApi } from "./api";

export interface FilterChoice extends NamedCount {
  label?: string;
  /** Tells the choice from others with the same label. */
  detail?: string | null;
  /** Other texts by which a search finds the choice. */
  keywords?: string[];
}

export interface FilterChoices<T> {
  url: string;
  read(answer: T): FilterChoice[];
  /**
   * Returns how many values the answer leaves out. If the answer can leave any out, the route at `url` must accept
   * `contains`, so that the picker can search all values.
   */
  more?(answer: T): number;
}

interface FilterPickerProps<T> {
  name: string;
  /** The chosen value as it is shown, or null if none is chosen. */
  chosen: string | null;
  choices: FilterChoices<T>;
  onChoose(value: string | null): void;
}

const MAX_LISTED = 50;
const DEBOUNCE_MS = 250;

function ChoiceList<T>({ name, choices, onChoose }: Omit<FilterPickerProps<T>, "chosen">): ReactNode {
  const [typed, setTyped] = useState("");
  const [searchText, setSearchText] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setSearchText(typed), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  // Keep the first URL. A rolling window changes the URL every second, which would cancel a slow request before it
  // ended.
  const [url] = useState(choices.url);
  const { answer, failure } = useApi<T>(url);
  const omitted = (answer && choices.more?.(answer)) || 0;
  const searchResult = useApi<T>(
    omitted > 0 && searchText ? `${url}&${new URLSearchParams({ contains: searchText })}` : null,
  );
  const searching =
    omitted > 0 && typed !== "" && (typed !== searchText || !(searchResult.answer ?? searchResult.failure));
  const source = (typed.includes(searchText) && searchResult.answer) || answer;
  const allChoices = source ? choices.read(source) : [];
  const listed = allChoices
    .filter(({ name, label = name, keywords = [] }) =>
      [label, ...keywords].some((text) => text.toLowerCase().includes(typed.toLowerCase())),
    )
    .slice(0, MAX_LISTED);
  const unlisted = typed ? 0 : omitted + allChoices.length - listed.length;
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
            <span className="truncate">
              {choice.label ?? choice.name}
              {choice.detail && <span className="text-muted text-xs"> {choice.detail}</span>}
            </span>
            <span className="text-muted">{formatCount(choice.count)}</span>
          </Command.Item>
        ))}
        {typed && listed.length === 0 && !searching && (
          <Command.Item className="choice" onSelect={() => onChoose(typed)}>
            Exactly “{typed}”
          </Command.Item>
        )}
      </Command.List>
      {(searching || unlisted > 0) && (
        <p className="px-2 pt-2 text-muted text-xs">
          {searching ? "Searching…" : `There are ${formatCount(unlisted)} more. Type to search them all.`}
        </p>
      )}
    </Command>
  );
}

/** Shows a filter that is in use. Pressing the chip removes the filter. */
export function FilterChip({ name, value, onRemove }: { name: string; value: string; onRemove(): void }): ReactNode {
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

export function FilterPicker<T>({ name, chosen, choices, onChoose }: FilterPickerProps<T>): ReactNode {
  if (chosen !== null) return <FilterChip name={name} value={chosen} onRemove={() => onChoose(null)} />;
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
