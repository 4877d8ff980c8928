import { notFound } from "next/navigation";
import { DeadLetterPage } from "@/components/dead-letters/detail";
import { queryDeadLetter } from "@/lib/dead-letters/audit/list";
import { definePage } from "../../define-page";

export const metadata = { title: "Dead letter" };

export default definePage(async ({ path, now, ...app }) => (
  <DeadLetterPage {...((await queryDeadLetter(app, Number(path.id), now)) ?? notFound())} />
));
