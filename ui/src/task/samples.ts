import type { Sample, Task } from '../bindings';
import { getHostname } from '../format';
import { Draft } from './draft.svelte';

export const createSampleDraft = ({ task, secrets }: Sample) => Object.assign(new Draft(task), { secrets });

/** Compares tasks without the port, because the demo shop listens on a different port at each start. */
export function isSampleTask(sample: Sample, task: Task) {
  const getComparisonKey = ({ url, name, goal, steps }: Task) => JSON.stringify([getHostname(url), name, goal, steps]);
  return getComparisonKey(sample.task) === getComparisonKey(task);
}
