"use client";

import { Upload } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { formatShare, plural } from "@/lib/format";
import { describeImports, describeLacking, nothingImported, pageAfterImport } from "@/lib/queries/overview/imported";
import type { Imported } from "@/lib/runtime";
import { Modal } from "./modal";

interface ImportProgress {
  /** The file that is being sent, and the share of it that has been sent. It is absent when all files are done. */
  sending?: { name: string; share: number };
  done: (Imported & { name: string })[];
}

// This uses XMLHttpRequest because fetch cannot report the progress of an upload.
const upload = (file: File, onProgress: (share: number) => void): Promise<Imported> =>
  new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/api/import");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => {
      const cause = request.response?.error ?? "Goodput stopped answering. Drop the file again: no span counts twice.";
      resolve(request.status === 200 ? request.response : nothingImported([{ line: 0, cause }]));
    };
    request.send(file);
  });

function ImportReport({ sending, done }: ImportProgress): ReactNode {
  return (
    <div role="status" className="flex flex-col gap-3">
      {done.map(({ name, skipped, problems }, at) => (
        <div key={name} className="break-words">
          <p>
            <span className="font-medium">{name}</span>: {describeImports(done.slice(at, at + 1))} read
            {skipped > 0 && `, and ${plural(skipped, "record")} skipped`}.
          </p>
          <ul className="mt-1 list-disc pl-5 text-muted">
            {problems.slice(0, 10).map(({ line, cause }) => (
              <li key={line + cause}>
                {line > 0 && `Line ${line}: `}
                {cause}
              </li>
            ))}
            {describeLacking(done.slice(at, at + 1)).map((sentence) => (
              <li key={sentence}>{sentence}</li>
            ))}
          </ul>
        </div>
      ))}
      {sending && (
        <label className="flex flex-col gap-1 break-words">
          {sending.name}: {sending.share < 1 ? formatShare(sending.share) : "counting…"}
          <progress className="w-full accent-accent" value={sending.share} />
        </label>
      )}
    </div>
  );
}

/**
 * Imports files that are dropped anywhere on a page or chosen with the button, and then opens a page that shows their
 * data.
 */
export function Importer(): ReactNode {
  const router = useRouter();
  const input = useRef<HTMLInputElement>(null);
  const [isDraggingOver, setDraggingOver] = useState(false);
  const [progress, setProgress] = useState<ImportProgress>();

  async function importFiles(files: File[]): Promise<void> {
    const done: ImportProgress["done"] = [];
    for (const file of files) {
      const show = (share: number): void => setProgress({ sending: { name: file.name, share }, done: [...done] });
      show(0);
      done.push({ name: file.name, ...(await upload(file, show)) });
    }
    const page = pageAfterImport(done);
    const hasNotes = done.some(({ skipped }) => skipped > 0) || describeLacking(done).length > 0;
    setProgress(hasNotes ? { done } : undefined);
    if (page) router.push(page);
    if (page === location.pathname) router.refresh();
  }

  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDraggingOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
    if (event.type === "drop") void importFiles([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, (event) => onDrag(event), { signal: listening.signal });
    return () => listening.abort();
  }, []);

  return (
    <>
      <button
        type="button"
        className="control border-transparent px-1.5"
        aria-label="Import files"
        title="Import files"
        onClick={() => input.current?.click()}
      >
        <Upload aria-hidden className="size-4" />
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={async ({ target }) => {
          await importFiles([...(target.files ?? [])]);
          // Clear the input, so that the same file can be chosen again.
          target.value = "";
        }}
      />
      {isDraggingOver && (
        <p className="pointer-events-none fixed inset-3 z-50 flex items-center justify-center rounded-lg border-2 border-accent border-dashed bg-page/90 p-6 text-center text-lg">
          Drop trace files or dead-letter exports to import them
        </p>
      )}
      {progress && (
        <Modal title="Import" onClose={() => setProgress(undefined)}>
          <ImportReport {...progress} />
        </Modal>
      )}
    </>
  );
}
