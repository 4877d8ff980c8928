import { OperationPage } from "@/components/operation/operation";
import { pack } from "@/components/operation/packed";
import { Ambiguous } from "@/components/operations/ambiguous";
import { deadLettersOf } from "@/lib/dead-letters/list";
import { operation } from "@/lib/queries/operation";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { pageOf } from "../../page-of";

export const metadata = { title: "Operation" };

export default pageOf(async ({ store, rules, config, path, parameters, now }) => {
  const id = decodeURIComponent(path.id as string);
  const found = await operation(store, rules, { id, ...parse(PARAMETERS.address, parameters) }, now);
  if ("matches" in found) return <Ambiguous id={id} matches={found.matches.slice(0, 100)} />;
  return (
    <OperationPage
      {...found}
      attempts={pack(found.attempts)}
      traceLinks={config.traceLinks}
      unit={config.cost.unit}
      deadLetters={await deadLettersOf(store, found.operation)}
      now={now}
    />
  );
});
