import { queryHealth } from "@/lib/queries/core/health";
import { PROVISIONAL_MS } from "@/lib/queries/core/horizons";
import { type LiveSource, LiveViews } from "@/lib/queries/core/live";
import { resolveView } from "@/lib/queries/core/window";
import { LIVE_VIEWS, type LiveView } from "@/lib/requests/views";
import { runtime } from "@/lib/runtime";
import { answer, failure } from "../answer";

const MOST_VIEWS = 100;
const views = new LiveViews();

function sourceOf(name: LiveView, parameters: URLSearchParams): LiveSource {
  let last = "";
  return async () => {
    // A rebuild replaces the store.
    const app = runtime();
    const { store } = app;
    const now = Date.now();
    const view = await resolveView(store, parameters, now);
    const { from, to } = view.window;
    const { revision, fault, heldRemoval } = await queryHealth(store, now);
    const state = [revision, fault, JSON.stringify(heldRemoval), from, to, to > now - PROVISIONAL_MS ? now : 0].join();
    if (state === last) return undefined;
    const value = await LIVE_VIEWS[name](app, view, parameters);
    last = state;
    return value;
  };
}

export const GET = answer(async ({ parameters }) => {
  const name = parameters.get("view") as LiveView;
  if (!Object.hasOwn(LIVE_VIEWS, name))
    return failure(400, `view: expected one of ${Object.keys(LIVE_VIEWS).join(", ")}`);
  if (views.size >= MOST_VIEWS) return failure(429, `${MOST_VIEWS} different live views are open: close some`);
  parameters.sort();

  const encoder = new TextEncoder();
  let stop: (() => void) | undefined;
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      stop = views.listen(String(parameters), sourceOf(name, parameters), (event, data) => {
        // A reader that has stalled is let go, to reconnect, rather than queued for.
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
