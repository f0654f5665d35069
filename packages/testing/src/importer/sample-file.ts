import { type Importer, read, type InputSource } from "@profpipe/core";
import { lastValueFrom } from "rxjs";
import type { Trial } from "./run.js";

/** A sample's name, and its bytes as an importer would get them. */
export async function loadSample(source: InputSource): Promise<Pick<Trial, "name" | "bytes">> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let path = "";
  const copier: Importer = {
    apiVersion: 1,
    name: "bytes",
    detect: () => true,
    async read(input) {
      path = input.name;
      for await (const chunk of input.chunks()) chunks.push(chunk.slice());
    },
  };
  await lastValueFrom(read(source, copier), { defaultValue: undefined });
  const name = (path.split(/[\\/]/).at(-1) ?? path).replace(/\.gz$/, "");
  return { name, bytes: new Uint8Array(await new Blob(chunks).arrayBuffer()) };
}
