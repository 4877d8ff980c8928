import type { Library } from "./library";

export const sentinel: Library = {
  name: "Sentinel",
  refused: [
    {
      types: [
        "BlockException",
        "FlowException",
        "ParamFlowException",
        "DegradeException",
        "AuthorityException",
        "SystemBlockException",
      ],
    },
    { message: /SentinelBlockError/ },
  ],
};
