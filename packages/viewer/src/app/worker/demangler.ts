// Stands in for @profpipe/demangle, which is larger than all the rest and so is fetched on demand.
import type { Demangler } from "@profpipe/core";
import { urlOf } from "./server.js";

export const demangler: Demangler = async () => {
  const loaded = (await import(urlOf("demangler.js")).catch(() => {
    throw new Error("its names are mangled, and only the page of profpipe view can read those");
  })) as { demangler: Demangler };
  return loaded.demangler();
};
