import { GeistMono } from "geist/font/mono";
import { GeistSans } from "geist/font/sans";
import type { Metadata } from "next";
import { headers } from "next/headers";
import { ThemeProvider } from "next-themes";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import type { ReactNode } from "react";
import { Header } from "@/components/shell/header";
import { SessionProvider } from "@/components/shell/person";
import { NONCE_HEADER, readPersonHeader } from "@/lib/access/person";
import "./globals.css";

export const dynamic = "force-dynamic";
export const metadata: Metadata = { title: { default: "Goodput", template: "%s · Goodput" } };

export default async function Layout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const requestHeaders = await headers();
  const nonce = requestHeaders.get(NONCE_HEADER) ?? "";
  return (
    <html lang="en" className={`${GeistSans.variable} ${GeistMono.variable}`} suppressHydrationWarning>
      <body>
        <ThemeProvider attribute="class" nonce={nonce}>
          <NuqsAdapter>
            <SessionProvider person={readPersonHeader(requestHeaders)} nonce={nonce}>
              <Header />
              <main className="mx-auto flex max-w-[1600px] flex-col gap-6 px-4 pt-4 pb-16 sm:px-6">{children}</main>
            </SessionProvider>
          </NuqsAdapter>
        </ThemeProvider>
      </body>
    </html>
  );
}
