import { OperationPage } from "@/components/operation/operation";
import { packAttempts } from "@/components/operation/packed";
import { OperationMatches } from "@/components/operations/matches";
import { queryOperationDeadLetters } from "@/lib/dead-letters/audit/list";
import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { queryOperation } from "@/lib/queries/operations/detail";
import { definePage } from "../../define-page";

export const metadata = { title: "Operation" };

export default definePage(async ({ store, rules, config, path, parameters, now }) => {
  const id = decodeURIComponent(path.id as string);
  const found = await queryOperation(store, rules, { id, ...parseParameters(PARAMETERS.address, parameters) }, now);
  if ("matches" in found) return <OperationMatches id={id} matches={found.matches.slice(0, 100)} />;
  return (
    <OperationPage
      {...found}
      attempts={packAttempts(found.attempts)}
      traceLinks={config.traceLinks}
      unit={config.cost.unit}
      deadLetters={await queryOperationDeadLetters(store, found.operation)}
      now={now}
    />
  );
});
