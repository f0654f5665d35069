// The file that makes a folder a store, and gives the version of its layout.
import { dirname, join } from "node:path";
import { ProfpipeError } from "@profpipe/core";
import { randomId } from "../ids.js";
import { checkVersion } from "../schema.js";
import { DamagedFile } from "./damaged-file.js";
import { bytesOf, isGone, move, namesIn, remove, statsOf, syncFolders, write } from "./disk.js";

/** The tables are those of layout 1. Layout 2 added checksums, and marks on unfinished work. */
const LAYOUT = 2;
const MARKER = "profpipe-store.json";
/** A new volume has the first. The second is there while another writer makes the store. */
const AS_GOOD_AS_EMPTY = /^(lost\+found|\.profpipe-store\.json\.\d+\.draft)$/;
const HOW_TO_MEND = "`profpipe store init` writes it again, as adding a capture does.";

export class Marker {
  readonly #root: string;
  readonly #path: string;
  readonly #hasSegments: () => Promise<boolean>;

  /** @param hasSegments - They show that a folder is a store, should its marker be lost. */
  constructor(root: string, hasSegments: () => Promise<boolean>) {
    this.#root = root;
    this.#path = join(root, MARKER);
    this.#hasSegments = hasSegments;
  }

  async check(): Promise<void> {
    if (this.#version() !== undefined) return;
    const isStore = await this.#hasSegments();
    // A first writer may have made the store meanwhile.
    if (this.#version() !== undefined) return;
    if (statsOf(this.#path)) throw new DamagedFile(this.#path, "is damaged", HOW_TO_MEND);
    if (isStore) throw new DamagedFile(this.#path, "is missing", HOW_TO_MEND);
    const hint = "`profpipe store add` makes one.";
    throw new ProfpipeError("unreadable", "there is no store here", { source: this.#root, hint });
  }

  /** Marks a folder that is empty or missing, or a store that has lost its marker. */
  async create(): Promise<void> {
    if (this.#version() !== undefined) return;
    const isEmpty = (await namesIn(this.#root, isGone)).every((name) =>
      AS_GOOD_AS_EMPTY.test(name),
    );
    if (isEmpty || (await this.#hasSegments())) return this.#write();
    if (this.#version() !== undefined) return;
    const hint = "Name a new or empty folder. The store comes first, and then the captures.";
    const reason = "this folder has other files, and is no store";
    throw new ProfpipeError("usage", reason, { source: this.#root, hint });
  }

  /** Shuts out older releases, which would overlook the new files and give smaller totals. */
  async upgrade(): Promise<void> {
    await this.check();
    if (this.#version() !== LAYOUT) await this.#write();
  }

  /** It is `undefined` if the marker is missing or damaged. A newer version is an error. */
  #version(): number | undefined {
    let version: unknown;
    try {
      version = (JSON.parse(String(bytesOf(this.#path))) as { storeVersion?: unknown })
        .storeVersion;
    } catch (error) {
      if (error instanceof ProfpipeError && !(error instanceof DamagedFile)) throw error;
    }
    if (typeof version !== "number" || version < 1) return undefined;
    checkVersion(version, this.#path, LAYOUT);
    return version;
  }

  async #write(): Promise<void> {
    const draft = join(this.#root, `.${MARKER}.${randomId()}.draft`);
    try {
      await write(draft, `{ "storeVersion": ${LAYOUT} }\n`);
      await move(draft, this.#path);
    } catch (error) {
      await remove(draft).catch(() => {});
      throw error;
    }
    await syncFolders([this.#root]);
    // We may be allowed to write to the store, and not to open the folder that it is in.
    await syncFolders([dirname(this.#root)]).catch(() => {});
  }
}
