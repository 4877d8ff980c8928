import { notFound } from "next/navigation";
import { DeadLetterPage } from "@/components/dead-letters/detail";
import { deadLetter } from "@/lib/dead-letters/list";
import { pageOf } from "../../page-of";

export const metadata = { title: "Dead letter" };

export default pageOf(async ({ path, now, ...desk }) => (
  <DeadLetterPage {...((await deadLetter(desk, Number(path.id), now)) ?? notFound())} />
));
