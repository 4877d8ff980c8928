import { z } from "zod";
import { FINDING_KINDS, MEASURE_NAMES } from "../config/alert-names";
import { queryDiagnosis } from "../findings/findings";
import { CHANGES } from "../model/changes";
import { changed } from "../model/model";
import { runScaled } from "../model/scale";
import { seededModel } from "../model/what-if";
import { BadQuestionError, choiceSchema, PARAMETERS, selected } from "../queries/core/parameters";
import { check } from "../report/check";
import { REPORT_FORMATS, renderReport } from "../report/formats";
import { queryReport } from "../report/report";
import { body, request } from "./request";

const SELECTION = PARAMETERS.selection.shape;
const limits = z.partialRecord(z.enum(MEASURE_NAMES), z.number()).default({});

export const DIAGNOSIS_REQUESTS = {
  findings: request("GET /api/findings", "Findings and forecasts", z.object(SELECTION), (app, input, now) =>
    queryDiagnosis(app, selected(input, now), now),
  ),
  whatIf: request(
    "POST /api/what-if",
    "Model a window under other settings",
    body({ ...SELECTION, changes: CHANGES.prefault({}) }),
    async (app, { changes, ...input }, now) => {
      const seeded = await seededModel(app, selected(input, now), now);
      if (!seeded) throw new BadQuestionError("no operation started in this window, so there is nothing to model");
      try {
        return { ...seeded, asItWas: runScaled(seeded.model), changed: runScaled(changed(seeded.model, changes)) };
      } catch (error) {
        throw error instanceof RangeError ? new BadQuestionError(error.message) : error;
      }
    },
  ),
  report: request(
    "GET /api/report",
    "A postmortem, as a file",
    z.object({ ...SELECTION, format: choiceSchema(REPORT_FORMATS).default("html") }),
    async (app, { format, ...input }, now) => ({
      format,
      chunks: [renderReport(format, await queryReport(app, selected(input, now), now))],
    }),
  ),
  check: request(
    "POST /api/check",
    "Hold a window to limits",
    body({
      ...SELECTION,
      max: limits,
      min: limits,
      failOn: z.array(choiceSchema([...FINDING_KINDS, "any"])).default([]),
    }),
    (app, { max, min, failOn, ...input }, now) => check(app, selected(input, now), { max, min, failOn }, now),
  ),
};
