// Streams server-sent events to the pages that update by themselves. Clients that show the same view share one query.
import { queryHealth } from "@/lib/queries/core/health";
import { PROVISIONAL_MS } from "@/lib/queries/core/horizons";
import { type LiveSource, LiveViews } from "@/lib/queries/core/live";
import { resolveView } from "@/lib/queries/core/window";
import { LIVE_VIEWS, type LiveView } from "@/lib/requests/views";
import { runtime } from "@/lib/runtime";
import { defineRoute, errorResponse } from "../define-route";

const MAX_VIEWS = 100;
const views = new LiveViews();

/** Makes the function that is polled for a view. That function returns undefined if the view cannot have changed. */
function createSource(name: LiveView, parameters: URLSearchParams): LiveSource {
  let lastState = "";
  return async () => {
    // Read the runtime on every poll, because a rebuild replaces the store.
    const app = runtime();
    const { store } = app;
    const now = Date.now();
    const view = await resolveView(store, parameters, now);
    const { from, to } = view.window;
    const { revision, fault, heldRemoval } = await queryHealth(store, now);
    const state = [revision, fault, JSON.stringify(heldRemoval), from, to, to > now - PROVISIONAL_MS ? now : 0].join();
    if (state === lastState) return undefined;
    const value = await LIVE_VIEWS[name](app, view, parameters);
    lastState = state;
    return value;
  };
}

export const GET = defineRoute(async ({ parameters }) => {
  const name = parameters.get("view") as LiveView;
  if (!Object.hasOwn(LIVE_VIEWS, name))
    return errorResponse(400, `view: expected one of ${Object.keys(LIVE_VIEWS).join(", ")}`);
  if (views.size >= MAX_VIEWS) return errorResponse(429, `${MAX_VIEWS} different live views are open: close some`);
  parameters.sort();

  const encoder = new TextEncoder();
  let stop: (() => void) | undefined;
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      stop = views.listen(String(parameters), createSource(name, parameters), (event, data) => {
        // If a client has stopped reading, close its stream instead of queueing more events. The client will reconnect.
        if ((controller.desiredSize ?? 0) > -10)
          return controller.enqueue(encoder.encode(`event: ${event}\ndata: ${data}\n\n`));
        stop?.();
        controller.close();
      });
    },
    cancel: () => stop?.(),
  });
  return new Response(body, {
    headers: {
      "content-type": "text/event-stream",
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    },
  });
});
