// The package has no types. These are the parts that we use.
declare module "jstat" {
  const jStat: {
    sum(values: readonly number[]): number;
    mean(values: readonly number[]): number;
    median(values: readonly number[]): number;
    sumsqerr(values: readonly number[]): number;
    readonly studentt: { cdf(t: number, degreesOfFreedom: number): number };
  };
  export default jStat;
}
