import type { ReactNode } from "react";
import { EmptyState } from "@/components/empty-state";
import { StoreUnavailable } from "@/components/store-unavailable";
import { ChosenLayerProvider } from "@/components/view/chosen-layer";
import { isUnavailable } from "@/lib/errors";
import type { NamedLayer } from "@/lib/format";
import { BadRequestError } from "@/lib/queries/core/parameters";
import { resolveView, type View } from "@/lib/queries/core/window";
import { nameLayers } from "@/lib/queries/layers/layer-callees";
import { type Runtime, runtime } from "@/lib/runtime";

interface PageProps {
  params: Promise<Record<string, string>>;
  searchParams: Promise<Record<string, string | string[]>>;
}

export interface PageRequest extends Runtime {
  /** The values of the path's dynamic segments, such as `id`. */
  path: Record<string, string>;
  parameters: URLSearchParams;
  view: View;
  /** The layer that the view is filtered by, with the name of its callee. */
  layer: NamedLayer | undefined;
  /** The time of the request, in epoch milliseconds. */
  now: number;
}

/**
 * Makes a page that shows the result of `render`. If the URL is invalid or the store cannot be reached, the page says
 * so instead.
 */
export function definePage(
  render: (request: PageRequest) => Promise<ReactNode>,
): (props: PageProps) => Promise<ReactNode> {
  return async ({ params, searchParams }) => {
    const parameters = new URLSearchParams(
      Object.entries(await searchParams).map(([name, value]) => [name, String(value)]),
    );
    const now = Date.now();
    try {
      const { store } = runtime();
      const view = await resolveView(store, parameters, now);
      const [layer] = await nameLayers(store, view.selection, view.selection.layer ? [view.selection.layer] : []);
      const page = await render({ ...runtime(), path: await params, parameters, now, view, layer });
      return <ChosenLayerProvider layer={layer}>{page}</ChosenLayerProvider>;
    } catch (error) {
      if (isUnavailable(error)) return <StoreUnavailable cause={error.message} />;
      if (!(error instanceof BadRequestError)) throw error;
      return (
        <EmptyState title="This address has a mistake in it" level="h1">
          {error.message}.{" "}
          <a className="link" href="?">
            Open the page without its settings
          </a>
          .
        </EmptyState>
      );
    }
  };
}
