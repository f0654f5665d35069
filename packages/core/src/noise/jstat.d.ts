// The package has no types. These are the parts that we use.
declare module "jstat" {
  const jStat: {
    median(values: readonly number[]): number;
    mean(values: readonly number[]): number;
    variance(values: readonly number[], isSample: true): number;
    readonly normal: { inv(p: number, mean: number, deviation: number): number };
    readonly studentt: { inv(p: number, degreesOfFreedom: number): number };
  };
  export default jStat;
}
