import { type ReactNode, Suspense } from "react";
import { ComparePage } from "@/components/compare/compare";
import { CulpritList } from "@/components/compare/culprits";
import { type BoundedSelection, queryComparison } from "@/lib/queries/compare/compare";
import { queryCulprits } from "@/lib/queries/compare/culprits";
import { queryBreakdown } from "@/lib/queries/core/breakdown";
import { parseSelection } from "@/lib/queries/core/parameters";
import { resolveBaseline } from "@/lib/requests/baseline";
import type { Runtime } from "@/lib/runtime";
import { definePage } from "../define-page";

export const metadata = { title: "Compare" };

async function Culprits({
  store,
  rules,
  a,
  b,
  now,
}: Pick<Runtime, "store" | "rules"> & { a: BoundedSelection; b: BoundedSelection; now: number }): Promise<ReactNode> {
  return <CulpritList {...(await queryCulprits(store, rules, b, a, now))} />;
}

export default definePage(async ({ store, rules, config, view: { window, selection }, parameters, now }) => {
  const { from, to } = window;
  const { values } = await queryBreakdown(store, { ...selection, policy: undefined, layer: undefined }, "policy");
  const policies = values.flatMap(({ value }) => value ?? []);
  const byPolicy = parameters.get("by") === "policy";
  const base = parseSelection(
    new URLSearchParams({ from: parameters.get("baseFrom") ?? "", to: parameters.get("baseTo") ?? "" }),
    now,
  );
  // Side A is the baseline: another time, or another policy in the same window.
  const baseline = byPolicy
    ? undefined
    : await resolveBaseline({ store, rules }, { ...selection, from, to }, base, now);
  const a = baseline?.selection ?? { ...selection, from, to, policy: parameters.get("a") ?? policies[0] };
  const b = {
    ...selection,
    from,
    to,
    ...(byPolicy && { policy: parameters.get("b") ?? policies.find((policy) => policy !== a.policy) }),
  };

  return (
    <ComparePage
      window={window}
      policies={policies}
      comparison={await queryComparison(store, a, b)}
      baseline={baseline?.state}
      unit={config.cost.unit}
    >
      <Suspense key={String(parameters)} fallback={<p className="text-muted">Reading a sample of spans…</p>}>
        <Culprits store={store} rules={rules} a={a} b={b} now={now} />
      </Suspense>
    </ComparePage>
  );
});
