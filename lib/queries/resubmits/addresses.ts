import { BlockList, isIPv6 } from "node:net";

const IPV4_WITH_EXTRAS = /^(?:::ffff:)?(\d+\.\d+\.\d+\.\d+)(?::\d+)?$/i;
const IPV6_IN_BRACKETS = /^\[(.*)\](?::\d+)?$/;

/** Returns the first address of a forwarded list, without its port. A proxy writes `unknown` if it has no address. */
export function parseAddress(text: string): string {
  if (!/[,:]|^unknown$/.test(text)) return text;
  const first = (text.split(",", 1)[0] as string).trim();
  return first === "unknown" ? "" : ((IPV4_WITH_EXTRAS.exec(first) ?? IPV6_IN_BRACKETS.exec(first))?.[1] ?? first);
}

function makeSubnetTest(...subnets: string[]): (address: string) => boolean {
  const list = new BlockList();
  const toFamily = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");
  for (const subnet of subnets) {
    const [network, bits] = subnet.split("/") as [string, string];
    list.addSubnet(network, Number(bits), toFamily(network));
  }
  return (address) => list.check(address, toFamily(address));
}

const isInLoopbackSubnet = makeSubnetTest("127.0.0.0/8", "0.0.0.0/32", "::/127");

export const isLoopback = (address: string): boolean => address === "localhost" || isInLoopbackSubnet(address);

export const isPrivate = makeSubnetTest(
  "10.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "100.64.0.0/10",
  "169.254.0.0/16",
  "fc00::/7",
  "fe80::/10",
);
