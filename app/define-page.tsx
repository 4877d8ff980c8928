import type { ReactNode } from "react";
import { Away } from "@/components/away";
import { Empty } from "@/components/empty";
import { isUnavailable } from "@/lib/errors";
import { BadQuestionError } from "@/lib/queries/core/parameters";
import { resolveView, type View } from "@/lib/queries/core/window";
import { type Runtime, runtime } from "@/lib/runtime";

interface PageProps {
  params: Promise<Record<string, string>>;
  searchParams: Promise<Record<string, string | string[]>>;
}

export interface PageRequest extends Runtime {
  path: Record<string, string>;
  parameters: URLSearchParams;
  view: View;
  /** Epoch milliseconds. */
  now: number;
}

/** A page that shows what `render` gives, or says what is wrong with its address. */
export function definePage(
  render: (visit: PageRequest) => Promise<ReactNode>,
): (props: PageProps) => Promise<ReactNode> {
  return async ({ params, searchParams }) => {
    const parameters = new URLSearchParams(
      Object.entries(await searchParams).map(([name, value]) => [name, String(value)]),
    );
    const now = Date.now();
    try {
      return await render({
        ...runtime(),
        path: await params,
        parameters,
        now,
        view: await resolveView(runtime().store, parameters, now),
      });
    } catch (error) {
      if (isUnavailable(error)) return <Away cause={error.message} />;
      if (!(error instanceof BadQuestionError)) throw error;
      return (
        <Empty title="This address has a mistake in it" level="h1">
          {error.message}.{" "}
          <a className="link" href="?">
            Open the page without its settings
          </a>
          .
        </Empty>
      );
    }
  };
}
