import { z } from "zod";
import { KINDS } from "../findings/finding";
import { diagnosisOf } from "../findings/findings";
import { CHANGES } from "../model/changes";
import { changed } from "../model/model";
import { runOf } from "../model/scale";
import { seededModel } from "../model/what-if";
import { MEASURE_NAMES } from "../queries/measures";
import { BadQuestionError, oneOf, PARAMETERS, selected } from "../queries/question";
import { check } from "../report/check";
import { REPORT_FORMATS, reportAs } from "../report/formats";
import { reportOf } from "../report/report";
import { body, request } from "./request";

const SELECTION = PARAMETERS.selection.shape;
const limits = z.partialRecord(z.enum(MEASURE_NAMES), z.number()).default({});

export const DIAGNOSIS_REQUESTS = {
  findings: request("GET /api/findings", "Findings and forecasts", z.object(SELECTION), (desk, input, now) =>
    diagnosisOf(desk, selected(input, now), now),
  ),
  whatIf: request(
    "POST /api/what-if",
    "Model a window under other settings",
    body({ ...SELECTION, changes: CHANGES.prefault({}) }),
    async (desk, { changes, ...input }, now) => {
      const seeded = await seededModel(desk, selected(input, now), now);
      if (!seeded) throw new BadQuestionError("no operation started in this window, so there is nothing to model");
      try {
        return { ...seeded, asItWas: runOf(seeded.model), changed: runOf(changed(seeded.model, changes)) };
      } catch (error) {
        throw error instanceof RangeError ? new BadQuestionError(error.message) : error;
      }
    },
  ),
  report: request(
    "GET /api/report",
    "A postmortem, as a file",
    z.object({ ...SELECTION, format: oneOf(REPORT_FORMATS).default("html") }),
    async (desk, { format, ...input }, now) => ({
      format,
      chunks: [reportAs(format, await reportOf(desk, selected(input, now), now))],
    }),
  ),
  check: request(
    "POST /api/check",
    "Hold a window to limits",
    body({ ...SELECTION, max: limits, min: limits, failOn: z.array(oneOf([...KINDS, "any"])).default([]) }),
    (desk, { max, min, failOn, ...input }, now) => check(desk, selected(input, now), { max, min, failOn }, now),
  ),
};
