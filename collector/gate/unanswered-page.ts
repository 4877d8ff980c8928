import { escapeHtml } from "../../lib/text/html";
import { renderPlainPage } from "./plain-page";

export const renderUnansweredPage = (nonce: string, cause: string): string =>
  renderPlainPage(
    nonce,
    "No answer",
    `<h1>This page got no answer</h1>
<p role="alert">The dashboard was restarted, because ${escapeHtml(cause)}.</p>
<p>Spans are still being received. If it happens again, choose a shorter window or add a filter.</p>
<a href="">Try again</a><a href="?from=now-1m">Show only the last minute</a>`,
  );
