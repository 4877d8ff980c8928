import { NothingHere } from "@/components/view/nothing-here";
import { Toolbar } from "@/components/view/toolbar";
import { WhatIf } from "@/components/what-if/what-if";
import { CHANGES } from "@/lib/model/changes";
import { seededModel } from "@/lib/model/what-if";
import { BadQuestionError, checked } from "@/lib/queries/core/parameters";
import { definePage } from "../define-page";

export const metadata = { title: "What if" };

function parseChanges(parameters: URLSearchParams): unknown {
  try {
    return JSON.parse(parameters.get("changes") ?? "{}");
  } catch {
    throw new BadQuestionError("changes: expected JSON");
  }
}

export default definePage(async ({ view: { window, selection }, parameters, now, ...app }) => {
  const seeded = await seededModel(app, selection, now);
  return (
    <>
      <Toolbar window={window} />
      {seeded ? (
        <WhatIf seeded={seeded} window={window} initial={checked(CHANGES, parseChanges(parameters))} />
      ) : (
        <NothingHere window={window} level="h1" />
      )}
    </>
  );
});
