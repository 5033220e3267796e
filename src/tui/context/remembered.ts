import { sameInputs } from '../shell/loader.ts';

/** Makes a function that keeps its last answer for as long as the inputs stay the same. */
export function remembered<T>(): (inputs: readonly unknown[], work: () => T) => T {
  let last: { inputs: readonly unknown[]; value: T } | undefined;
  return (inputs, work) => {
    if (!last || !sameInputs(inputs, last.inputs)) last = { inputs, value: work() };
    return last.value;
  };
}
