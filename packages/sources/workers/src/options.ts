/** Options of {@link heapWorkers}. */
export interface WorkerOptions {
  /** A module that calls `serveHeaps`. */
  readonly script: URL;
  /** The most workers. By default two fewer than there are cores, and at most three. */
  readonly workers?: number | undefined;
  /** Smaller files are read in turn. By default, 16 MiB, or a tenth of that if gzipped. */
  readonly leastBytes?: number;
}
