/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // Over loopback, compressing an answer takes longer than sending it.
  compress: false,
  images: { unoptimized: true },
  // Types are checked by `npm run check`.
  typescript: { ignoreBuildErrors: true },
  // Without these two, Next writes files of its own into the project.
  agentRules: false,
  experimental: { agentUpgrade: false },
};
