import { EmptyWindow } from "@/components/view/empty-window";
import { Toolbar } from "@/components/view/toolbar";
import { WhatIf } from "@/components/what-if/what-if";
import { CHANGES } from "@/lib/model/changes";
import { queryModel } from "@/lib/model/what-if";
import { BadRequestError, validateInput } from "@/lib/queries/core/parameters";
import { definePage } from "../define-page";

export const metadata = { title: "What if" };

function parseChanges(parameters: URLSearchParams): unknown {
  try {
    return JSON.parse(parameters.get("changes") ?? "{}");
  } catch {
    throw new BadRequestError("changes: expected JSON");
  }
}

export default definePage(async ({ view: { window, selection }, parameters, now, ...app }) => {
  const seeded = await queryModel(app, selection, now);
  return (
    <>
      <Toolbar window={window} />
      {seeded ? (
        <WhatIf seeded={seeded} window={window} initial={validateInput(CHANGES, parseChanges(parameters))} />
      ) : (
        <EmptyWindow window={window} level="h1" />
      )}
    </>
  );
});
