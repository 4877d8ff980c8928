"use client";

import clsx from "clsx";
import { Keyboard, Search, SunMoon } from "lucide-react";
import { usePathname } from "next/navigation";
import { useTheme } from "next-themes";
import { type FormEvent, type ReactNode, useRef, useState } from "react";
import { useClock } from "../view/clock";
import { useOpenPage, ViewLink } from "../view/link";
import { useSettings } from "../view/settings";
import { Importer } from "./importer";
import { SHORTCUTS, useShortcut } from "./keys";
import { Modal } from "./modal";
import { PAGES } from "./pages";
import { CommandPalette } from "./palette";
import { SignOutButton, useDisabledReason } from "./person";

function Tab({ path, name }: { path: (typeof PAGES)[number][0]; name: string }): ReactNode {
  const go = useOpenPage();
  const isCurrent = `/${usePathname().split("/")[1]}` === path;
  const settings = path === "/layers" ? { layer: null } : {};
  useShortcut(path, () => go(path, settings));
  return (
    <ViewLink
      to={path}
      settings={settings}
      aria-current={isCurrent ? "page" : undefined}
      className={clsx(
        "-mb-px flex h-11 items-center max-sm:h-9 border-b-2",
        isCurrent ? "border-ink" : "border-transparent text-muted hover:text-ink",
      )}
    >
      {name}
    </ViewLink>
  );
}

function SearchBox(): ReactNode {
  const go = useOpenPage();
  const input = useRef<HTMLInputElement>(null);
  const { q } = useSettings().settings;
  useShortcut("search", () => input.current?.select());
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    const text = input.current?.value.trim();
    if (text) go("/search", { q: text });
    input.current?.blur();
  };
  return (
    <search className="ml-auto min-w-0 max-w-md flex-1">
      <form className="relative" onSubmit={submit}>
        <Search aria-hidden className="absolute top-2.5 left-2 size-3.5 text-muted" />
        <input
          key={q}
          ref={input}
          type="search"
          aria-label="Search"
          defaultValue={q ?? ""}
          className="field w-full text-ellipsis pl-7"
          placeholder="Any id, attribute or URL"
        />
      </form>
    </search>
  );
}

function KeyList({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Modal title="Keys" onClose={onClose}>
      <dl className="grid grid-cols-[auto_1fr] gap-x-6 gap-y-1.5">
        {[...Object.values(SHORTCUTS), ["", "← → Enter", "On a chart: move the cursor, and open its operations"]].map(
          ([, label, description]) => (
            <div key={description} className="contents">
              <dt>
                <kbd className="tag font-mono text-ink">{label}</kbd>
              </dt>
              <dd>{description}</dd>
            </div>
          ),
        )}
      </dl>
    </Modal>
  );
}

export function Header(): ReactNode {
  const clock = useClock();
  const disabledReason = useDisabledReason();
  const { settings, show } = useSettings();
  const { resolvedTheme, setTheme } = useTheme();
  const [open, setOpen] = useState<"palette" | "help">();
  const close = (): void => setOpen(undefined);
  const switchZone = (): void => show({ tz: settings.tz ? null : "utc" });
  const switchTheme = (): void => setTheme(resolvedTheme === "dark" ? "light" : "dark");
  useShortcut("palette", () => setOpen("palette"));
  useShortcut("help", () => setOpen("help"));
  useShortcut("zone", switchZone);
  useShortcut("theme", switchTheme);

  return (
    <header className="border-b">
      <div className="mx-auto flex max-w-[1600px] flex-wrap items-center gap-x-1.5 px-4 max-xl:pt-2 sm:px-6">
        <ViewLink to="/" className="mr-2 font-semibold text-base tracking-tight md:mr-6">
          Goodput
        </ViewLink>
        <nav aria-label="Pages" className="flex flex-wrap gap-x-4 sm:gap-x-5 max-xl:order-last max-xl:w-full md:mr-4">
          {PAGES.map(([path, name]) => (
            <Tab key={path} path={path} name={name} />
          ))}
        </nav>
        <SearchBox />
        {!disabledReason && <Importer />}
        <button
          type="button"
          className="control border-transparent px-1.5"
          title={SHORTCUTS.zone[2]}
          onClick={switchZone}
        >
          {clock.zone}
        </button>
        <button
          type="button"
          className="control border-transparent px-1.5"
          aria-label={SHORTCUTS.theme[2]}
          title={SHORTCUTS.theme[2]}
          onClick={switchTheme}
        >
          <SunMoon aria-hidden className="size-4" />
        </button>
        <button
          type="button"
          className="control border-transparent px-1.5 max-md:hidden"
          aria-label="List the keys"
          title="List the keys"
          onClick={() => setOpen("help")}
        >
          <Keyboard aria-hidden className="size-4" />
        </button>
        <SignOutButton />
      </div>{" "}
      {open === "help" && <KeyList onClose={close} />}
      {open === "palette" && (
        <CommandPalette
          onClose={close}
          actions={[
            [SHORTCUTS.zone[2], switchZone],
            [SHORTCUTS.theme[2], switchTheme],
            ["List the keys", () => setOpen("help")],
          ]}
        />
      )}
    </header>
  );
}
